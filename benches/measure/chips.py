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
from terms import ALGORITHMS, CHAIN_SHAPES, CHIPS, GAUSSIAN_REACH, GAUSSIAN_SHAPES, REACHES, SHAPES, Shape

TARGETS: dict[str, list[float]] = {"m4f": [2.5, 2, 1.5], "m0": [8, 6, 8], "rv32": [12, 8, 8]}
CHAIN_TARGETS: dict[str, list[float]] = {"m4f": [2, 1.4, 1.1], "m0": [6, 4, 6], "rv32": [6, 4, 6]}
GAUSSIAN_TARGETS: dict[str, list[float]] = {"m4f": [2.5, 2, 1.2], "m0": [6, 5, 4], "rv32": [6, 5, 4]}
AT_4_8 = {"m4f": {"likelihood": 2.0}}
# Ten times as long, within 5%: the further readings are other readings, and the cost depends on them.
MOST_GROWTH = 10.5

Column = dict[Run, Figures]
Costs = dict[Shape, list[float]]


class Measured:
    """The figures of some trials on some chips. One build is emulated while the next compiles."""

    def __init__(self, chips: Sequence[str], trials: Sequence[Trial], pool: Executor, folder: Path) -> None:
        self.chips, self.shapes = chips, list(dict.fromkeys(trial.build.shape for trial in trials))
        self.paths: dict[Build, dict[str, Path]] = {}
        pending = {}
        for build in dict.fromkeys(trial.build for trial in trials):
            self.paths[build] = build.link(chips, folder)
            wanted = [trial.run for trial in trials if trial.build == build]
            for chip, path in self.paths[build].items():
                pending[chip, build] = pool.submit(runs.measure, chip, path, wanted)
        self.figures = {
            (chip, Trial(build, run)): figures
            for (chip, build), future in pending.items()
            for run, figures in future.result().items()
        }

    def races(self, pool: Executor, folder: Path) -> Iterator[Race]:
        dense = {shape: (shape, 0) for shape in self.shapes if shape in SHAPES}
        chains = {(s[0], reach): (s, reach) for s in self.shapes if s in CHAIN_SHAPES for reach in REACHES}
        gaussians = {
            form: {shape: (shape, reach) for shape in self.shapes if shape in GAUSSIAN_SHAPES}
            for form, reach in {"Gaussians": 0, "left-right Gaussians": GAUSSIAN_REACH}.items()
        }
        pending = {
            (chip, case): pool.submit(baseline.measure, chip, *case, folder)
            for chip in self.chips
            for cases in [dense, chains, *gaussians.values()]
            for case in cases.values()
        }

        def costs(chip: str, cases: dict[Shape, tuple[Shape, int]]) -> tuple[Costs, Costs]:
            ours, theirs = {}, {}
            for key, (shape, reach) in cases.items():
                figures = [self.figures[chip, Trial(Build(shape), run)] for run in plan.raced(reach)]
                reference = pending[chip, (shape, reach)].result()
                for job, mine, (_, nats) in zip(ALGORITHMS, figures, reference, strict=True):
                    if not math.isclose(mine.result, nats, rel_tol=1e-5):
                        raise SystemExit(f"{chip} {key} {job}: {mine.result} nats, but the baseline has {nats}")
                ours[key], theirs[key] = [each.mean for each in figures], [cycles for cycles, _ in reference]
            return ours, theirs

        for chip in self.chips:
            yield Race(CHIPS[chip], "the C baseline", *costs(chip, dense), TARGETS[chip], AT_4_8.get(chip, {}))
        for chip in self.chips:
            place = f"{CHIPS[chip]}, left-right"
            yield Race(place, "the C baseline", *costs(chip, chains), CHAIN_TARGETS[chip], {}, None, "(N, reach)")
        for form, cases in gaussians.items():
            for chip in self.chips:
                place = f"{CHIPS[chip]}, {form}"
                yield Race(place, "the C baseline", *costs(chip, cases), GAUSSIAN_TARGETS[chip], {}, None, "(N, D)")

    def tables(self) -> Iterator[Table]:
        for shape in self.shapes:
            if comparisons := plan.comparisons(shape):
                rows = [[each.label, *(self.compared(chip, each) for chip in self.chips)] for each in comparisons]
                yield Table(f"ratios {shape}", [str(shape), *(CHIPS[chip] for chip in self.chips)], rows)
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
            for chip in self.chips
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
