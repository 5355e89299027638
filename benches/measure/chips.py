"""Runs the plan on the emulated chips, and lays the figures out."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path

import baseline
import plan
import runs
from firmware import Build
from page import Race, Table, at_most, figure, judged, times
from plan import Comparison, Trial
from runs import Figures, Run
from terms import ALGORITHMS, CHIPS, FURTHER_CHIPS

DENSE: dict[str, list[float]] = {"m4f": [2.5, 2, 1.5], "m0": [10, 7, 11], "rv32": [12, 8, 8]}
GAUSSIAN: dict[str, list[float]] = {"m4f": [2.5, 2, 1.2], "m0": [6, 5, 4], "rv32": [6, 5, 4]}
TARGETS: dict[str, dict[str, list[float]]] = {
    "": DENSE | {"m3": [5, 4, 16], "rv32f": [1.5, 1.5, 1.5]},
    "untuned shapes": DENSE,
    "left-right": {"m4f": [2, 1.4, 1.1], "m0": [6, 4, 6], "rv32": [6, 4, 6]},
    "Gaussians": GAUSSIAN,
    "left-right Gaussians": GAUSSIAN,
    "real recordings": {"m4f": [2, 2, 2], "m0": [6, 6, 6], "rv32": [6, 6, 6]},
}
AT_4_8 = {"m4f": {"likelihood": 2.0}}
# Ten times as long, within 5%: the further readings are other readings, and the cost depends on them.
MOST_GROWTH = 10.5

Column = dict[Run, Figures]


class Measured:
    """The figures of some trials on some chips. One build is emulated while the next compiles."""

    def __init__(self, chips: Sequence[str], trials: Sequence[Trial], pool: Executor, folder: Path) -> None:
        self.chips, self.shapes = chips, list(dict.fromkeys(trial.build.shape for trial in trials))
        self.main_chips = [chip for chip in chips if chip not in FURTHER_CHIPS]
        self.paths: dict[Build, dict[str, Path]] = {}
        pending = {}
        for build in dict.fromkeys(trial.build for trial in trials):
            own = [trial for trial in trials if trial.build == build]
            wanted = {chip: [trial.run for trial in own if plan.is_run(chip, trial)] for chip in chips}
            self.paths[build] = build.link(needed, folder) if (needed := [c for c in chips if wanted[c]]) else {}
            for chip, path in self.paths[build].items():
                pending[chip, build] = pool.submit(runs.measure, chip, path, wanted[chip])
        self.figures = {
            (chip, Trial(build, run)): figures
            for (chip, build), future in pending.items()
            for run, figures in future.result().items()
        }

    def races(self, pool: Executor, folder: Path) -> Iterator[Race]:
        entered = {
            (race, chip): {label: case for label, case in cases.items() if case.shape in self.shapes}
            for race, cases in plan.RACES.items()
            for chip in self.chips
            if chip in TARGETS[race]
        }
        pending = {
            (chip, case): pool.submit(baseline.measure, chip, case, folder)
            for (_, chip), cases in entered.items()
            for case in cases.values()
        }
        for (race, chip), cases in entered.items():
            ours, theirs = {}, {}
            for label, case in cases.items():
                figures = [self.figures[chip, Trial(Build(case.shape), run)] for run in plan.raced(case)]
                reference = pending[chip, case].result()
                for job, mine, (_, nats) in zip(ALGORITHMS, figures, reference, strict=True):
                    if not math.isclose(mine.result, nats, rel_tol=1e-5):
                        raise SystemExit(f"{chip} {label} {job}: {mine.result} nats, but the baseline has {nats}")
                ours[label], theirs[label] = [each.mean for each in figures], [cycles for cycles, _ in reference]
            place = f"{CHIPS[chip]}, {race}" if race else CHIPS[chip]
            at_4_8, least = ({}, None) if race else (AT_4_8.get(chip, {}), 1)
            yield Race(place, "the C baseline", ours, theirs, TARGETS[race][chip], at_4_8, least)

    def tables(self) -> Iterator[Table]:
        if not self.main_chips:
            return
        for shape in self.shapes:
            if comparisons := plan.comparisons(shape):
                rows = [[each.label, *(self.compared(chip, each) for chip in self.main_chips)] for each in comparisons]
                yield Table(f"ratios {shape}", [str(shape), *(CHIPS[chip] for chip in self.main_chips)], rows)
        if set(self.shapes) & set(plan.API_SHAPES):
            yield self.listing("sequences", plan.SEQUENCES, lambda run, of: figure(of[run].mean))
            yield self.listing("streams", plan.STREAMS, lambda run, of: f"{figure(of[run].mean)} / {of[run].worst:,}")
            yield self.listing("single calls", plan.SINGLE_CALLS, lambda run, of: f"{of[run].worst:,}")
            yield self.listing("growth", plan.GROWING, growth)

    def compared(self, chip: str, comparison: Comparison) -> str:
        cost, plain = (self.figures[chip, trial].mean for trial in (comparison.trial, comparison.plain))
        if comparison.limit is None:
            return times(cost / plain)
        if comparison.allowance and chip == "m4f":
            target = f"≤ {comparison.limit:g}, plus {comparison.allowance} cycles"
            return judged(times(cost / plain), target, cost <= comparison.limit * plain + comparison.allowance)
        return at_most(cost / plain, comparison.limit)

    def listing(self, name: str, jobs: dict[str, Run], cell: Callable[[Run, Column], str]) -> Table:
        """A row for each job, and a column for each chip and shape."""
        columns = {
            f"{CHIPS[chip].removeprefix('Cortex-')} {shape}": self.column(chip, Build(shape, whole_api=True))
            for chip in self.main_chips
            for shape in self.shapes
            if shape in plan.API_SHAPES
        }
        rows = [[label, *(cell(run, column) for column in columns.values())] for label, run in jobs.items()]
        return Table(name, ["call", *columns], rows)

    def column(self, chip: str, build: Build) -> Column:
        return {trial.run: figures for (c, trial), figures in self.figures.items() if (c, trial.build) == (chip, build)}


def growth(run: Run, column: Column) -> str:
    ratio = 10 * column[plan.tenfold(run)].mean / column[run].mean
    return times(ratio) if run == plan.SMALL_E_STEP else at_most(ratio, MOST_GROWTH)
