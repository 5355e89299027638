"""Tables, and their places in docs/costs.md. Targets and verdicts are printed, but left out of the page."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from terms import ALGORITHMS, BENCHES

PAGE = BENCHES.parent / "docs" / "costs.md"
VERDICT = re.compile(r" \[[^]]*: (met|MISSED)]")


@dataclass(frozen=True)
class Table:
    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        rule = ["---:" if re.match(r"[\d.,]+( [/(\[]|×|$)", cell) else "---" for cell in self.rows[0]]
        return "".join(f"| {' | '.join(row)} |\n" for row in [self.header, rule, *self.rows])

    def write(self) -> None:
        place = rf"(?<=<!-- {re.escape(self.name)} -->\n)(\|.*\n)*"
        text, found = re.subn(place, lambda _: VERDICT.sub("", str(self)), PAGE.read_text())
        if found != 1:
            raise SystemExit(f"{PAGE.name} needs one line <!-- {self.name} -->")
        PAGE.write_text(text)


def figure(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1}f}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}×"


def judged(text: str, target: str, is_met: bool) -> str:
    return f"{text} [{target}: {'met' if is_met else 'MISSED'}]"


def at_least(ratio: float, target: float) -> str:
    return judged(times(ratio), f"≥ {target:g}", ratio >= target)


def at_most(ratio: float, target: float) -> str:
    return judged(times(ratio), f"≤ {target:g}", ratio <= target)


@dataclass(frozen=True)
class Race:
    """The library's cost and a reference's, for each shape and algorithm, and the speed-ups aimed at."""

    place: str
    reference: str
    ours: dict[str, list[float]]
    theirs: dict[str, list[float]]
    # For the geometric mean of each algorithm, for some algorithms at one shape, and for every cell.
    targets: Sequence[float]
    targets_at_4_8: Mapping[str, float]
    least: float | None = 1.3

    def speed_ups(self, algorithm: int) -> list[float]:
        return [self.theirs[shape][algorithm] / costs[algorithm] for shape, costs in self.ours.items()]

    def cell(self, shape: str, algorithm: int) -> str:
        ours, theirs = self.ours[shape][algorithm], self.theirs[shape][algorithm]
        target = (self.targets_at_4_8.get(ALGORITHMS[algorithm]) if shape == "(4, 8)" else None) or self.least
        speed_up = at_least(theirs / ours, target) if target else times(theirs / ours)
        return f"{figure(theirs)} / {figure(ours)} = {speed_up}"

    def table(self) -> Table:
        rows = [[shape, *(self.cell(shape, index) for index in range(len(ALGORITHMS)))] for shape in self.ours]
        return Table(f"{self.place} against {self.reference}", ["shape", *ALGORITHMS], rows)


def summary(races: Sequence[Race]) -> Table:
    rows = [
        [race.place, race.reference]
        + [at_least(geometric_mean(race.speed_ups(index)), target) for index, target in enumerate(race.targets)]
        for race in races
    ]
    return Table("summary", ["where", "against", *ALGORITHMS], rows)
