"""The recorded counts, which a change may not make more than 5% worse."""

import json
from collections.abc import Iterator

from chips import Measured
from plan import Trial
from terms import BENCHES

RECORD = BENCHES / "recorded.json"
MARGIN = 1.05


def name(chip: str, trial: Trial) -> str:
    return f"{chip} {trial.build}: {trial.run}"


def counts(measured: Measured) -> dict[str, int]:
    """The cycles of each run, and of its worst call if it takes one reading at a time."""
    found = {}
    for (chip, trial), figures in measured.figures.items():
        found[name(chip, trial)] = round(figures.mean * trial.run.length)
        if trial.run.piece == 1:
            found[f"{name(chip, trial)}, worst"] = figures.worst
    return found


def write(measured: Measured) -> None:
    RECORD.write_text(json.dumps(counts(measured), indent=0, sort_keys=True) + "\n")


def failures(measured: Measured) -> Iterator[str]:
    old = json.loads(RECORD.read_text())
    for key, count in counts(measured).items():
        if key not in old:
            yield f"{key}: not recorded"
        elif count > MARGIN * old[key]:
            yield f"{key}: {count:,}, which is {count / old[key] - 1:.1%} more than the recorded {old[key]:,}"
