"""The C baseline: for each job, the best of four builds."""

import hashlib
import json
import subprocess
from itertools import product
from pathlib import Path

from elftools.elf.elffile import ELFFile
from mcu_cost import Machine
from terms import BENCHES, CHAIN_LENGTH, GAUSSIAN_SHAPES, LENGTH, Shape

COMPILERS = {
    "m4f": "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    "m0": "arm-none-eabi-gcc -mcpu=cortex-m0plus",
    "rv32": "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 --specs=picolibc.specs"
    " -Wl,--no-gc-sections,--defsym=__ram_size=0x400000",
}
FUNCTIONS = ["likelihood", "train", "viterbi"]
CACHE = BENCHES / "chips" / "target" / "baseline"


def measure(chip: str, shape: Shape, reach: int, folder: Path) -> list[tuple[float, float]]:
    """For each algorithm, the cycles for a reading and the logarithm that it returned. A `reach` of 0 is dense."""
    path, builds = folder / f"{chip} {shape} {reach} baseline", []
    length = CHAIN_LENGTH if reach else LENGTH
    for flags in product(["-O2", "-O3"], ["-ffp-contract=fast", "-ffp-contract=off"]):
        command = [*COMPILERS[chip].split(), *flags, "-fno-math-errno", "-nostartfiles", "-Wl,-e,setup"]
        command += [f"-DN={shape[0]}", f"-DM={shape[1]}", f"-DT={length}", *([f"-DREACH={reach}"] if reach else [])]
        command += ["-DGAUSSIAN"] if shape in GAUSSIAN_SHAPES else []
        subprocess.run([*command, BENCHES / "baseline" / "textbook.c", "-lm", "-o", path], check=True)
        builds.append([(cycles / length, result) for cycles, result in emulated(chip, path)])
    return [min(results) for results in zip(*builds, strict=True)]


def emulated(chip: str, path: Path) -> list[list[float]]:
    """The cycles and the result of each function. They are kept, since the same code always gives the same."""
    machine = Machine(chip, path)
    with path.open("rb") as file:
        code = [segment.data() for segment in ELFFile(file).iter_segments("PT_LOAD")]
    emulator = [source.read_bytes() for source in sorted((BENCHES / "tools").glob("*.*"))]
    kept = CACHE / hashlib.sha256(b"".join([chip.encode(), *code, *emulator])).hexdigest()
    if not kept.exists():
        machine.execute(machine.address["setup"])
        costs = [machine.cost(machine.address[function]) for function in FUNCTIONS]
        CACHE.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps([[cost.cycles, cost.as_f32] for cost in costs]))
    return list(json.loads(kept.read_text()))
