"""The C baseline: for each job, the best of four builds."""

import hashlib
import json
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import recordings
from elftools.elf.elffile import ELFFile
from mcu_cost import Machine
from terms import BENCHES, FURTHER_CHIPS, GAUSSIAN_SHAPES, Case

RISC_V = "riscv64-unknown-elf-gcc --specs=picolibc.specs -Wl,--no-gc-sections,--defsym=__ram_size=0x400000"
COMPILERS = {
    "m4f": "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    "m0": "arm-none-eabi-gcc -mcpu=cortex-m0plus",
    "rv32": f"{RISC_V} -march=rv32imac -mabi=ilp32",
    "m3": "arm-none-eabi-gcc -mcpu=cortex-m3",
    "rv32f": f"{RISC_V} -march=rv32imafc -mabi=ilp32f",
}
FUNCTIONS = ["likelihood", "train", "viterbi"]
CACHE = BENCHES / "chips" / "target" / "baseline"


def measure(chip: str, case: Case, folder: Path) -> list[tuple[float, float]]:
    """For each algorithm, the cycles for a reading and the logarithm that it returned."""
    path, builds, (shape, reach, length, _) = folder / f"{chip} {case} baseline", [], case
    for flags in product(["-O2", "-O3"], ["-ffp-contract=fast", "-ffp-contract=off"]):
        command = [*COMPILERS[chip].split(), *flags, "-fno-math-errno", "-nostartfiles", "-Wl,-e,setup"]
        command += [f"-DN={shape[0]}", f"-DM={shape[1]}", f"-DT={length}", *([f"-DREACH={reach}"] if reach else [])]
        command += ["-DGAUSSIAN"] if shape in GAUSSIAN_SHAPES else []
        subprocess.run([*command, BENCHES / "baseline" / "textbook.c", "-lm", "-o", path], check=True)
        arrays = statics(recordings.trained(case.recording)) if case.recording else {}
        builds.append([(cycles / length, result) for cycles, result in emulated(chip, path, arrays)])
    return [min(results) for results in zip(*builds, strict=True)]


def statics(recorded: recordings.Recorded) -> dict[str, bytes]:
    """The arrays of textbook.c that `setup` would have filled for this model and these readings."""
    initial, transition, emission, readings = recorded
    arrays = {"initial": initial, "transition": transition}
    if emission.ndim == 2:
        arrays["emission"] = emission
    with np.errstate(divide="ignore"):
        arrays |= {f"log_{name}": np.log(array) for name, array in arrays.items()}
    if emission.ndim == 3:
        mean, deviation = emission[..., 0], emission[..., 1]
        peaks = -np.log(np.sqrt(2 * np.pi) * deviation).sum(1)
        arrays |= {"mean": mean, "weight": -0.5 / deviation**2, "log_peak": peaks}
    numbers = {name: array.astype("<f4").tobytes() for name, array in arrays.items()}
    return numbers | {"symbols" if emission.ndim == 2 else "readings": readings.tobytes()}


def emulated(chip: str, path: Path, arrays: dict[str, bytes]) -> list[list[float]]:
    """The cycles and the result of each function. They are kept, since the same code always gives the same."""
    machine = Machine(FURTHER_CHIPS.get(chip, chip), path)
    with path.open("rb") as file:
        code = [segment.data() for segment in ELFFile(file).iter_segments("PT_LOAD")]
    emulator = [source.read_bytes() for source in sorted((BENCHES / "tools").glob("*.*"))]
    kept = CACHE / hashlib.sha256(b"".join([chip.encode(), *code, *emulator, *arrays.values()])).hexdigest()
    if not kept.exists():
        machine.execute(machine.address["setup"])
        for name, array in arrays.items():
            machine.cpu.mem_write(machine.address[name], array)
        costs = [machine.cost(machine.address[function]) for function in FUNCTIONS]
        CACHE.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps([[cost.cycles, cost.as_f32] for cost in costs]))
    return list(json.loads(kept.read_text()))
