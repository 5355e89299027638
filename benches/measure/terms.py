"""What is measured, and where."""

from pathlib import Path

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
CHIP_SHAPES = list(dict.fromkeys([*SHAPES, *CHAIN_SHAPES, UNTAGGED_SHAPE, *GAUSSIAN_SHAPES]))
HOST_SHAPES = [*SHAPES, (32, 64), *GAUSSIAN_SHAPES]
CHIPS = {"m4f": "Cortex-M4F", "m0": "Cortex-M0+", "rv32": "RV32IMAC"}
ALGORITHMS = ["likelihood", "Baum-Welch", "Viterbi"]
