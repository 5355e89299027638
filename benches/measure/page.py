"""Tables and their targets, and their places in docs/costs.md."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from terms import ALGORITHMS, BENCHES, Shape

PAGE = BENCHES.parent / "docs" / "costs.md"
LEAST_SPEED_UP = 1.3


@dataclass(frozen=True)
class Table:
    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        rule = ["---:" if re.match(r"[\d.,]+( |×|$)", cell) else "---" for cell in self.rows[0]]
        return "".join(f"| {' | '.join(row)} |\n" for row in [self.header, rule, *self.rows])

    def write(self) -> None:
        place = rf"(?<=<!-- {re.escape(self.name)} -->\n)(\|.*\n)*"
        text, found = re.subn(place, lambda _: str(self), PAGE.read_text())
        if found != 1:
            raise SystemExit(f"{PAGE.name} needs one line <!-- {self.name} -->")
        PAGE.write_text(text)


def figure(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1}f}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}×"


def judged(text: str, is_met: bool) -> str:
    return f"{text} {'met' if is_met else '**missed**'}"


def at_least(ratio: float, target: float) -> str:
    return judged(f"{times(ratio)} (≥ {target:g})", ratio >= target)


def at_most(ratio: float, target: float) -> str:
    return judged(f"{times(ratio)} (≤ {target:g})", ratio <= target)


@dataclass(frozen=True)
class Race:
    """The library's cost and a reference's, for each shape and algorithm, and the speed-ups aimed at."""

    place: str
    reference: str
    ours: dict[Shape, list[float]]
    theirs: dict[Shape, list[float]]
    targets: Sequence[float]

    def speed_ups(self, algorithm: int) -> list[float]:
        return [self.theirs[shape][algorithm] / costs[algorithm] for shape, costs in self.ours.items()]

    def cells(self, shape: Shape) -> list[str]:
        pairs = zip(self.ours[shape], self.theirs[shape], strict=True)
        return [f"{figure(theirs)} / {figure(ours)} = {times(theirs / ours)}" for ours, theirs in pairs]

    def table(self, name: str) -> Table:
        return Table(name, ["(N, M)", *ALGORITHMS], [[str(shape), *self.cells(shape)] for shape in self.ours])


def summary(races: Sequence[Race]) -> Table:
    rows = []
    for race in races:
        for index, (algorithm, target) in enumerate(zip(ALGORITHMS, race.targets, strict=True)):
            speed_ups = race.speed_ups(index)
            verdicts = [at_least(geometric_mean(speed_ups), target), at_least(min(speed_ups), LEAST_SPEED_UP)]
            rows.append([race.place, race.reference, algorithm, *verdicts])
    return Table("summary", ["where", "against", "job", "geometric mean", "worst shape"], rows)
