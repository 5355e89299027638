"""The jobs whose memory is published, and their targets."""

from dataclasses import dataclass

# At (8, 16), for every call that works in place.
STACK_LIMIT = 1024
# With 4 states, 3 axes and a window of 64.
GAUSSIAN_ADAPTER_LIMIT = 4096


@dataclass(frozen=True)
class Job:
    title: str
    firmware: str
    # What it keeps in RAM, apart from a workspace and the caller's input and output.
    state: list[str]
    calls: list[str]
    # On the M4F at opt-level "s".
    flash_limit: int | None = None


JOBS = [
    Job("Filtering", "filtering", ["Filter"], ["Filter::update", "Filter::belief"], 2048),
    Job("Likelihood", "likelihood", [], ["Hmm::likelihood", "Probability::ln"]),
    Job("Smoothing", "smoothing", [], ["Hmm::posteriors"]),
    Job("Viterbi", "decoding", ["Viterbi"], ["Viterbi::set", "Viterbi::decode"]),
    Job("Online Viterbi", "online_decoding", ["Viterbi", "OnlineViterbi"], ["Viterbi::set", "OnlineViterbi::push"]),
    Job("Classification", "classification", ["Classifier"], ["Classifier::update", "Classifier::finish"]),
    Job("Spotting 4 gestures", "spotting", ["Spotter"], ["Spotter::update"]),
    Job("Batch training", "training", ["Hmm", "Training"], ["Training::step"], 8192),
    Job(
        "One-pass training",
        "one_pass",
        ["Hmm", "Accumulator", "Counts"],
        ["Accumulator::push", "Accumulator::finish", "Trainer::reestimate"],
    ),
    Job(
        "Adaptation, with save and load",
        "adaptation",
        ["Hmm", "Adapter"],
        ["Adapter::push", "Adapter::save", "Adapter::load"],
        10240,
    ),
]

GAUSSIAN_JOBS = [
    Job("Filtering", "gaussian_filtering", ["Filter"], ["Filter::update", "Filter::belief"]),
    Job("Viterbi", "gaussian_decoding", ["gaussian::Viterbi"], ["Viterbi::set", "Viterbi::decode"]),
    Job("Knowing 4 activities, with load", "activity", ["Activity", "Tracker"], ["Activity::load", "Tracker::update"]),
    Job("Batch training", "gaussian_training", ["gaussian::Hmm", "gaussian::Training"], ["Training::step"]),
    Job(
        "Adaptation, with save and load",
        "gaussian_adaptation",
        ["gaussian::Hmm", "gaussian::Adapter"],
        ["Adapter::push", "Adapter::save", "Adapter::load"],
    ),
    Job(
        "Raising alarms, with save and load",
        "monitoring",
        ["gaussian::Monitor"],
        ["Monitor::update", "Monitor::save", "Monitor::load"],
    ),
]
