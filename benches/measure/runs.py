"""One way of running a job on a chip, and what it costs."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from firmware import Firmware
from mcu_cost import Cost
from terms import LENGTH


class Run(NamedTuple):
    """Calls `job` on each `piece` of `length` readings in turn, or once on them all."""

    job: str
    model: str = "dense"
    length: int = LENGTH
    piece: int | None = None
    # Runs that set the state up first, and jobs that are due before each call. Neither is counted.
    after: tuple["Run", ...] = ()
    between: str | None = None
    # A job that completes the work, and is counted.
    finish: str | None = None

    def __str__(self) -> str:
        pieces = f" in {self.piece}s" if self.piece else ""
        return f"{self.job} {self.model} {self.length}{pieces}"

    def calls(self, firmware: Firmware) -> list[Cost]:
        for run in self.after:
            run.calls(firmware)
        costs, piece = [], self.piece or self.length
        for start in range(0, self.length, piece):
            firmware.select(start, start + piece)
            if self.between:
                firmware.call(self.between)
            costs.append(firmware.call(self.job))
        return [*costs, firmware.call(self.finish)] if self.finish else costs


class Figures(NamedTuple):
    """Cycles for a reading and for the worst call, the job's result, and the cycles by function."""

    mean: float
    worst: int
    result: float
    profile: Counter[str]


def measure(chip: str, path: Path, runs: list[Run]) -> dict[Run, Figures]:
    firmware, figures = Firmware(chip, path), {}
    for run in runs:
        firmware.reset(run.model)
        costs = run.calls(firmware)
        cycles, profile = [cost.cycles for cost in costs], sum((cost.profile() for cost in costs), Counter[str]())
        figures[run] = Figures(sum(cycles) / run.length, max(cycles), costs[-1].as_f32, profile)
    return figures
