"""The chart of speed-ups: a bar for each geometric mean, and a dot for each shape."""

from collections.abc import Iterator, Sequence
from math import log2
from statistics import geometric_mean

from page import PAGE, Race
from terms import ALGORITHMS

CHART = PAGE.with_name("speed-ups.svg")
WIDTH, TOP, LEFT, RIGHT, ROW, GAP = 860, 78, 330, 790, 16, 12
INK, FAINT, GRID, BAR = "#1f2328", "#59636e", "#d8dee4", "#8fb8e0"


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = INK, weight: str = "normal") -> str:
    return (
        f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}" fill="{fill}" font-weight="{weight}">{words}</text>'
    )


def box(x: float, y: float, width: float, height: float, fill: str) -> str:
    """A rectangle that starts at `x` and is centred on `y`."""
    return f'<rect x="{x:.1f}" y="{y - height / 2:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}"/>'


def dot(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="{FAINT}"/>'


def legend(y: float) -> Iterator[str]:
    yield box(16, y, 22, 12, BAR) + text(44, y, "geometric mean")
    yield dot(170, y) + text(180, y, "one shape")


def write(races: Sequence[Race]) -> None:
    ratios = [ratio for race in races for index in range(3) for ratio in race.speed_ups(index)]
    lowest, highest = min(0, int(log2(min(ratios)) // 1)), int(log2(max(ratios))) + 1

    def x(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (log2(ratio) - lowest) / (highest - lowest)

    marks, y = [], TOP + ROW / 2
    for race in races:
        marks += [text(16, y, race.place, weight="bold"), text(16, y + 18, f"against {race.reference}", fill=FAINT)]
        for index, algorithm in enumerate(ALGORITHMS):
            mean = geometric_mean(race.speed_ups(index))
            marks.append(box(min(x(1), x(mean)), y, abs(x(mean) - x(1)), ROW - 4, BAR))
            marks += [dot(x(ratio), y) for ratio in race.speed_ups(index)]
            marks.append(text(LEFT - 8, y, algorithm, "end"))
            marks.append(text(WIDTH - 16, y, f"{mean:.1f}×", "end", weight="bold"))
            y += ROW
        y += GAP

    bottom, height = y - GAP, y + 14
    frame = [box(0, height / 2, WIDTH, height, "white"), *legend(50)]
    frame.append(text(16, 22, "Times as fast as the reference (chips are emulated)", weight="bold"))
    for ratio in (2.0**power for power in range(lowest, highest + 1)):
        frame.append(box(x(ratio), (TOP + bottom) / 2, 1, bottom - TOP, GRID))
        frame.append(text(x(ratio), bottom + 12, f"{ratio:g}×", "middle", FAINT))
    size = f'width="{WIDTH}" height="{height:.0f}" viewBox="0 0 {WIDTH} {height:.0f}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    CHART.write_text("\n".join([opening, *frame, *marks, "</svg>\n"]))
