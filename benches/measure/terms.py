"""What is measured, and where."""

from pathlib import Path
from typing import NamedTuple

BENCHES = Path(__file__).resolve().parents[1]

Shape = tuple[int, int]
SHAPES = [(2, 3), (4, 8), (5, 7), (8, 16), (11, 13), (16, 32)]
LENGTH = 500
# Left-right models are raced on short sequences, since the baseline is wrong on long ones.
CHAIN_SHAPES = [(5, 16), (8, 16), (12, 16), (20, 16)]
REACHES = [1, 2, 3, 4]
CHAIN_LENGTH = 64
# The first with too many states for the tag in a Viterbi score.
UNTAGGED_SHAPE = (33, 16)
# States and axes. No shape of symbols is among them, so a shape tells its kind.
GAUSSIAN_SHAPES = [(3, 1), (4, 3), (8, 6), (16, 12)]
GAUSSIAN_REACH = 2
# These are timed, but never profiled, to show whether tuning carries over.
UNTUNED_SHAPES = [(3, 5), (9, 10)]
CHIP_SHAPES = list(dict.fromkeys([*SHAPES, *UNTUNED_SHAPES, *CHAIN_SHAPES, UNTAGGED_SHAPE, *GAUSSIAN_SHAPES]))
HOST_SHAPES = [*SHAPES, (32, 64), *GAUSSIAN_SHAPES]
CHIPS = {"m4f": "Cortex-M4F", "m0": "Cortex-M0+", "rv32": "RV32IMAC", "m3": "Cortex-M3", "rv32f": "RV32IMAFC"}
# These run only the races of dense models, each under the emulator's model of another chip.
FURTHER_CHIPS = {"m3": "m4f", "rv32f": "rv32"}
ALGORITHMS = ["likelihood", "Baum-Welch", "Viterbi"]


class Case(NamedTuple):
    """What the library and the baseline race on. A `reach` of 0 is dense. Without a `recording`, it is simulated."""

    shape: Shape
    reach: int = 0
    length: int = LENGTH
    recording: str | None = None


RECORDINGS = {
    "washer": Case((4, 8), recording="washer"),
    "digit": Case((12, 16), 2, 32, "digit"),
    "office": Case((4, 3), recording="office"),
}
