"""Simulated logs, each as a header and rows. `is_later` gives the one that the firmware is run on."""

import math
import random
from collections.abc import Iterator

Row = list[float | str]
Log = tuple[list[str], list[Row]]

WORDS = ["open", "shut"]
# They must stay text in C and in Rust, and the last two would make the same name in C.
LABELS = ["at rest */ ??/ \\", 'going "up" é', "going up"]


def stays(dice: random.Random, states: int, rows: int) -> Iterator[int]:
    """Each state in turn, for 10 to 40 rows."""
    runs = (stay % states for stay in range(rows) for _ in range(dice.randint(10, 40)))
    return (state for state, _ in zip(runs, range(rows), strict=False))


def room(dice: random.Random, is_later: bool) -> Log:
    levels = [20, 170, 330 if is_later else 500]
    lux = (round(dice.gauss(levels[state], 70)) for state in stays(dice, 3, 2000))
    return ["lux"], [[math.nan if dice.random() < 0.02 else value] for value in lux]


def lift(dice: random.Random, is_later: bool) -> Log:
    rows: list[Row] = []
    joules = 4e9
    for t, state in enumerate(stays(dice, 3, 600 if is_later else 2000)):
        joules = 0 if t == 400 else joules + max(0, round(dice.gauss(20 + 10 * state, 6)))
        hertz = round(dice.gauss(10_000_000 + 0.3 * state, 0.2), 3)
        door = WORDS[dice.random() < [0.2, 0.9, 0.7][state]]
        rows.append([math.nan if dice.random() < 0.05 else hertz, joules, door, LABELS[state]])
    return ["hertz", "joules", "door", "doing"], rows


def wand(dice: random.Random, is_later: bool) -> Log:
    rows: list[Row] = []
    for sample in range(30 if is_later else 45):
        name, turns = [("circle", 1), ("back", -1), ("eight", 2)][sample % 3]
        length = dice.randint(14, 22)
        for angle in (2 * math.pi * t / length for t in range(length)):
            x, y = (round(dice.gauss(mean, 0.3), 3) for mean in (math.cos(angle), math.sin(turns * angle)))
            rows.append([sample, x, y, name])
    return ["sample", "x", "y", "gesture"], rows


def pump(dice: random.Random, _is_later: bool) -> Log:
    levels = (9 if 2500 <= t < 2520 else 0 if t % 100 < 60 or t > 3000 else 4 for t in range(3600))
    return ["amps"], [[round(dice.gauss(level, 0.1), 3)] for level in levels]
