"""The C baseline: for each job, the best of four builds."""

import subprocess
from itertools import product
from pathlib import Path

from mcu_cost import Machine
from terms import BENCHES, CHAIN_LENGTH, LENGTH, Shape

COMPILERS = {
    "m4f": "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    "m0": "arm-none-eabi-gcc -mcpu=cortex-m0plus",
    "rv32": "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 --specs=picolibc.specs"
    " -Wl,--no-gc-sections,--defsym=__ram_size=0x400000",
}
FUNCTIONS = ["likelihood", "train", "viterbi"]


def measure(chip: str, shape: Shape, reach: int, folder: Path) -> list[tuple[float, float]]:
    """For each algorithm, the cycles for a symbol and the logarithm that it returned. A `reach` of 0 is dense."""
    path, builds = folder / f"{chip} {shape} {reach} baseline", []
    length = CHAIN_LENGTH if reach else LENGTH
    for flags in product(["-O2", "-O3"], ["-ffp-contract=fast", "-ffp-contract=off"]):
        command = [*COMPILERS[chip].split(), *flags, "-fno-math-errno", "-nostartfiles", "-Wl,-e,setup"]
        command += [f"-DN={shape[0]}", f"-DM={shape[1]}", f"-DT={length}", *([f"-DREACH={reach}"] if reach else [])]
        subprocess.run([*command, BENCHES / "baseline" / "textbook.c", "-lm", "-o", path], check=True)
        machine = Machine(chip, path)
        machine.execute(machine.address["setup"])
        costs = [machine.cost(machine.address[function]) for function in FUNCTIONS]
        builds.append([(cost.cycles / length, cost.as_f32) for cost in costs])
    return [min(results) for results in zip(*builds, strict=True)]
