"""The runs on each chip, with the names that the tables give them."""

from typing import NamedTuple

import recordings
from firmware import Build
from runs import Run
from terms import (
    ALGORITHMS,
    CHAIN_LENGTH,
    CHAIN_SHAPES,
    FURTHER_CHIPS,
    GAUSSIAN_REACH,
    GAUSSIAN_SHAPES,
    LENGTH,
    REACHES,
    RECORDINGS,
    SHAPES,
    UNTAGGED_SHAPE,
    UNTUNED_SHAPES,
    Case,
    Shape,
)

API_SHAPES = [(4, 8), (8, 16)]

HEADLINE = dict(zip(ALGORITHMS, map(Run, ["LIKELIHOOD", "BAUM_WELCH", "VITERBI"]), strict=True))
LIKELIHOOD, BAUM_WELCH, VITERBI = HEADLINE.values()
E_STEP = Run("E_STEP")
FILTER = Run("FILTER_UPDATE", piece=1)
MONITOR = Run("STEADY_MONITOR", piece=1)
ACCUMULATOR = Run("ACCUMULATE", piece=1, finish="ACCUMULATOR_FINISH")
ADAPTER = Run("ADAPT", piece=1, finish="LEARN")
CLASSIFIER = Run("CLASSIFIER_UPDATE", piece=1)
TRACKER = Run("TRACKER_UPDATE", piece=1)
ONLINE_VITERBI = Run("ONLINE_VITERBI", piece=1)
FIXED_LAG = Run("FIXED_LAG", piece=1)
SURPRISED = Run("UPDATE_WITH_SURPRISE", piece=1)
LOG_VITERBI = Run("LOG_VITERBI")
POSTERIORS = Run("POSTERIORS")
SMALL_E_STEP = Run("SMALL_E_STEP")
OWN = {"likelihood": Run("OWN_LIKELIHOOD"), "E step": Run("OWN_E_STEP"), "Viterbi": Run("OWN_VITERBI")}

SEQUENCES = {
    "`likelihood`": LIKELIHOOD,
    "`forward`": Run("FORWARD"),
    "`backward`": Run("BACKWARD"),
    "`posteriors`": POSTERIORS,
    "`Viterbi::decode`": VITERBI,
    "`Viterbi::decode` in a 1 KiB workspace": Run("SMALL_VITERBI"),
    "`Counts::add`, the E step": E_STEP,
    "`Counts::add` in a 1 KiB workspace": SMALL_E_STEP,
    "`Counts::add` on `Option<u8>`, with one in 100 missing": Run("GAPPY_E_STEP"),
    "`Counts::add` with every other state labelled": Run("LABELLED_E_STEP"),
    "the caller's own likelihoods: `likelihood`": OWN["likelihood"],
    "the caller's own likelihoods: `Counts::add`": OWN["E step"],
    "the caller's own likelihoods: `Viterbi::decode`": OWN["Viterbi"],
    "the same from logarithms": LOG_VITERBI,
    "`Trainer::fit`, 5 iterations": Run("PLAIN_FIT"),
    "the same by `Training::step`, with a budget of 100": Run("STEPPED_FIT"),
    "`Trainer::fit`, `accelerated`": Run("ACCELERATED_FIT"),
    "the same with one restart": Run("RESTARTED_FIT"),
    "`Hmm::equal_split`": Run("EQUAL_SPLIT"),
    "`Activity::decode`, 2 labels": Run("ACTIVITY_DECODE"),
    "`Bank::classify`, 4 classes": Run("CLASSIFY"),
    "`Quantiser::from_readings`": Run("CHOOSE_CUTS"),
    "`Codebook::from_readings`": Run("K_MEANS"),
}

STREAMS = {
    "`Filter::update`": FILTER,
    "the same with the caller's own likelihoods": Run("OWN_FILTER_UPDATE", piece=1),
    "the same with symbols, left-right": FILTER._replace(model="left-right"),
    "`Filter::update_with_surprise`": SURPRISED,
    "`Filter::belief`": Run("BELIEF", piece=1, between=FILTER.job),
    "`Filter::surprise`": Run("SURPRISE", piece=1, between=FILTER.job),
    "`Filter::predict_state`, 1 step": Run("PREDICT_STATE", piece=1, between=FILTER.job),
    "`Filter::predict_symbol`, 10 steps": Run("PREDICT_SYMBOL", piece=1, between=FILTER.job),
    "`FixedLag::push`, lag 6": FIXED_LAG,
    "`OnlineViterbi::push`, delay 64": ONLINE_VITERBI,
    "`Accumulator::push` and `finish`, block 64": ACCUMULATOR,
    "the same, left-right": ACCUMULATOR._replace(model="left-right"),
    "`Adapter::push`, window 64": ADAPTER,
    "`Adapter::record` alone": Run("ADAPTER_RECORD", piece=1, between="LEARN_IF_FULL"),
    "`Classifier::update`, 4 classes": CLASSIFIER,
    "`Spotter::update`, 4 left-right classes": Run("SPOTTER_UPDATE", piece=1),
    "`Tracker::update`, 2 labels": TRACKER,
    "`DelayedTracker::push`, lag 6": Run("DELAYED_TRACKER", piece=1),
    "`gaussian::Monitor::update`, 3 axes, 3 known levels": MONITOR._replace(after=(MONITOR,)),
    "the same from new, with twice as many levels as states": Run("MONITOR", piece=1),
    "`Monitor::update`, symbols": Run("SYMBOL_MONITOR", piece=1),
    "`Quantiser::symbol`": Run("QUANTISE", piece=1),
    "`Latch::update`": Run("LATCH", piece=1),
    "`Codebook::symbol`": Run("NEAREST_CENTRE", piece=1),
}

SINGLE_CALLS = {
    "`Trainer::reestimate`, the M step": Run("M_STEP", after=(E_STEP,)),
    "`Viterbi::new`": Run("VITERBI_NEW"),
    "`Classifier::verdict`": Run("VERDICT", after=(CLASSIFIER,)),
    "`Filter::skip`, 1,000 readings": Run("SHORT_GAP"),
    "`Filter::skip`, 1,000,000 readings": Run("LONG_GAP"),
    "`Tracker::time_to_change`": Run("TIME_TO_CHANGE", after=(TRACKER,)),
    "`Tracker::time_to_end`": Run("TIME_TO_END", after=(TRACKER,)),
    "`Hmm::stationary`": Run("STATIONARY"),
    "`Hmm::bic`": Run("BIC", after=(FILTER,)),
    "`Hmm::save`": Run("SAVE_MODEL"),
    "`Hmm::load`": Run("LOAD_MODEL", after=(Run("SAVE_MODEL"),)),
    "`Adapter::save`": Run("SAVE_ADAPTER", after=(ADAPTER,)),
    "`Adapter::load`": Run("LOAD_ADAPTER", after=(ADAPTER, Run("SAVE_ADAPTER"))),
}

# Each of these runs on ten times the readings as well.
GROWING = {
    label: run
    for label, run in (SEQUENCES | STREAMS).items()
    if run
    in (LIKELIHOOD, POSTERIORS, VITERBI, E_STEP, SMALL_E_STEP, FILTER, FIXED_LAG, ONLINE_VITERBI, ACCUMULATOR, ADAPTER)
}


def tenfold(run: Run) -> Run:
    return run._replace(length=10 * LENGTH)


def raced(case: Case) -> list[Run]:
    """The runs that the baseline has too."""
    model = case.recording or (f"reach {case.reach}" if case.reach else "dense")
    return [run._replace(model=model, length=case.length) for run in HEADLINE.values()]


# For each race, the cases by the names that its table gives them.
RACES: dict[str, dict[str, Case]] = {
    "": {str(shape): Case(shape) for shape in SHAPES},
    "untuned shapes": {str(shape): Case(shape) for shape in UNTUNED_SHAPES},
    "left-right": {
        f"({shape[0]}, reach {reach})": Case(shape, reach, CHAIN_LENGTH) for shape in CHAIN_SHAPES for reach in REACHES
    },
    "Gaussians": {str(shape): Case(shape) for shape in GAUSSIAN_SHAPES},
    "left-right Gaussians": {str(shape): Case(shape, GAUSSIAN_REACH, CHAIN_LENGTH) for shape in GAUSSIAN_SHAPES},
    "real recordings": RECORDINGS if recordings.FOLDER.is_dir() else {},
}


class Trial(NamedTuple):
    build: Build
    run: Run


class Comparison(NamedTuple):
    """The cost of `trial` may be up to `limit` times that of `plain`, plus `allowance` on the Cortex-M4F."""

    label: str
    trial: Trial
    plain: Trial
    limit: float | None
    allowance: int = 0


def comparisons(shape: Shape) -> list[Comparison]:
    lean, whole, small = Build(shape), Build(shape, whole_api=True), Build(shape, "small")

    def against(label: str, build: Build, run: Run, plain: Run, limit: float | None, allowance: int = 0) -> Comparison:
        return Comparison(label, Trial(build, run), Trial(build, plain), limit, allowance)

    if shape == UNTAGGED_SHAPE:
        fewer = Build((shape[0] - 1, shape[1]))
        return [
            Comparison(f"{shape[0]} states / {shape[0] - 1}: {job}", Trial(lean, run), Trial(fewer, run), 1.5)
            for job, run in HEADLINE.items()
        ]
    if shape not in API_SHAPES:
        return []
    return [
        against("`Filter::update` / a step of `likelihood`", lean, FILTER, LIKELIHOOD, 1.3, 50),
        *(
            against(f"{model} / dense: {job}", lean, run._replace(model=model), run, limit)
            for model, limit in {"left-right": None, "one zero": 1.5, "one tiny": 1.5}.items()
            for job, run in HEADLINE.items()
        ),
        *(
            against(f"one tiny likelihood / none: {job}", whole, run._replace(model="one tiny likelihood"), run, 1.5)
            for job, run in OWN.items()
        ),
        *(
            against(f"trained / fresh: {job}", lean, run._replace(model="trained"), run, 1.25)
            for job, run in HEADLINE.items()
        ),
        *(
            against(f"sequences of 20 / long: {job}", whole, run._replace(piece=20), run, 1.5)
            for job, run in {"likelihood": LIKELIHOOD, "E step": E_STEP, "Viterbi": VITERBI}.items()
        ),
        *(
            Comparison(f'opt-level "s" / 3: {job}', Trial(small, run), Trial(lean, run), 1.5)
            for job, run in (HEADLINE | {"`Filter::update`": FILTER}).items()
        ),
        against("`update_with_surprise` / `update`", whole, SURPRISED, FILTER, 1.5),
        against("`FixedLag::push`, lag 6 / `Filter::update`", whole, FIXED_LAG, FILTER, 7),
        against("`OnlineViterbi::push` / a step of `decode`", whole, ONLINE_VITERBI, VITERBI, 2.5),
        against("Viterbi on likelihoods / on symbols", whole, OWN["Viterbi"], VITERBI, 2.5),
        against("Viterbi on logarithms / on symbols", whole, LOG_VITERBI, VITERBI, 1.5),
        against("`Accumulator` / E step", whole, ACCUMULATOR, E_STEP, 2.5 if shape == (4, 8) else 4),
        against("`Adapter` / E step", whole, ADAPTER, E_STEP, 2),
    ]


def trials(shape: Shape) -> list[Trial]:
    cases = [case for race in RACES.values() for case in race.values() if case.shape == shape]
    wanted = [Trial(Build(shape), run) for case in cases for run in raced(case)]
    wanted += [trial for comparison in comparisons(shape) for trial in (comparison.trial, comparison.plain)]
    if shape in API_SHAPES:
        runs = [*SEQUENCES.values(), *STREAMS.values(), *SINGLE_CALLS.values(), *map(tenfold, GROWING.values())]
        wanted += [Trial(Build(shape, whole_api=True), run) for run in runs]
    return list(dict.fromkeys(wanted))


def is_run(chip: str, trial: Trial) -> bool:
    shape = trial.build.shape
    return chip not in FURTHER_CHIPS or (
        shape in SHAPES and trial.build == Build(shape) and trial.run in HEADLINE.values()
    )
