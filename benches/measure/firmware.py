"""Builds the firmware in benches/chips, and runs its jobs in the emulator."""

import json
import math
import os
import re
import shutil
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import recordings
from mcu_cost import PAGE, Cost, Machine
from terms import BENCHES, CHAIN_LENGTH, FURTHER_CHIPS, GAUSSIAN_SHAPES, LENGTH, REACHES, RECORDINGS, Shape

TARGETS = {
    "m4f": "thumbv7em-none-eabihf",
    "m0": "thumbv6m-none-eabi",
    "rv32": "riscv32imac-unknown-none-elf",
    "m3": "thumbv7m-none-eabi",
    "rv32f": "riscv32imafc-unknown-none-elf",
}
INPUTS, STATE = 0x2000_0000, 0x2800_0000
TRAINING_ITERATIONS = 100


class Model(NamedTuple):
    """The arguments of `prepare` in benches/chips."""

    reach: int = 0
    length: int = LENGTH
    first_move: float = math.nan


MODELS = {
    "dense": Model(),
    "trained": Model(),
    "one zero": Model(first_move=0),
    "one tiny": Model(first_move=1e-20),
    "one tiny likelihood": Model(),
    "left-right": Model(reach=1),
    **{f"reach {reach}": Model(reach, CHAIN_LENGTH) for reach in REACHES},
    **{name: Model() for name in RECORDINGS},
}


class Build(NamedTuple):
    shape: Shape
    profile: str = "release"
    whole_api: bool = False

    def __str__(self) -> str:
        return f"{self.shape} {self.profile}{' whole-api' if self.whole_api else ''}"

    def link(self, chips: Sequence[str], folder: Path) -> dict[str, Path]:
        """Returns the firmware for each chip, copied into `folder` before the next build replaces it."""
        command = ["cargo", "build", "-q", "--locked", "--message-format=json-render-diagnostics"]
        command += ["--profile", self.profile, *(f"--target={TARGETS[chip]}" for chip in chips)]
        command += ["--features=whole-api"] if self.whole_api else []
        command += ["--features=gaussian"] if self.shape in GAUSSIAN_SHAPES else []
        environment = os.environ | {"STATES": str(self.shape[0]), "SYMBOLS": str(self.shape[1])}
        output = subprocess.check_output(command, cwd=BENCHES / "chips", env=environment, text=True)
        linked = [path for line in output.splitlines() if (path := json.loads(line).get("executable"))]
        return {
            chip: Path(shutil.copy(path, folder / f"{chip} {self}"))
            for chip in chips
            for path in linked
            if TARGETS[chip] in Path(path).parts
        }


class Firmware:
    def __init__(self, chip: str, path: Path) -> None:
        self.path, self.machine = path, Machine(FURTHER_CHIPS.get(chip, chip), path)
        self.inputs_size, self.state_size = struct.unpack("<2I", self.machine.cpu.mem_read(self.static("SIZES"), 8))
        for address, size in (INPUTS, self.inputs_size), (STATE, self.state_size):
            self.machine.cpu.mem_map(address, (size // PAGE + 1) * PAGE)
        self.prepared: dict[str, bytes] = {}
        self.entries: dict[str, int] = {}

    def static(self, name: str) -> int:
        mangled = re.compile(rf"{len(name)}{name}(17h|$)")
        return next(address for symbol, address in self.machine.address.items() if mangled.search(symbol))

    def entry(self, name: str) -> int:
        if name not in self.entries:
            self.entries[name] = int.from_bytes(self.machine.cpu.mem_read(self.static(name), 4), "little")
        return self.entries[name]

    def reset(self, model: str) -> None:
        """Puts a model and its readings in place, and makes all state new."""
        self.machine.cpu.mem_write(STATE, bytes(self.state_size))
        if model in self.prepared:
            self.machine.cpu.mem_write(INPUTS, self.prepared[model])
            return
        reach, length, first_move = MODELS[model]
        self.machine.execute(
            self.entry("PREPARE"), INPUTS, reach, length, *struct.unpack("I", struct.pack("f", first_move))
        )
        if model in RECORDINGS:
            self.load(recordings.trained(model))
        if model == "trained":
            self.train_to_the_floor()
        if model == "one tiny likelihood":
            self.select(LENGTH // 2, LENGTH)
            self.call("MAKE_TINY")
        self.prepared[model] = bytes(self.machine.cpu.mem_read(INPUTS, self.inputs_size))

    def load(self, recorded: recordings.Recorded) -> None:
        """Hands the arrays over in the memory of the state, which is not in use yet."""
        self.machine.cpu.mem_write(STATE, b"".join(array.tobytes() for array in recorded))
        if not self.machine.execute(self.entry("LOAD"), INPUTS, STATE):
            raise SystemExit(f"a trained model is not valid in {self.path.name}")
        self.machine.cpu.mem_write(STATE, bytes(self.state_size))

    def train_to_the_floor(self) -> None:
        self.select(0, LENGTH)
        for _ in range(TRAINING_ITERATIONS):
            self.call("BAUM_WELCH")
        if self.call("REFRESH").as_f32 == 0:
            raise SystemExit(f"training left no entry at the floor in {self.path.name}")

    def select(self, start: int, end: int) -> None:
        self.machine.execute(self.entry("SELECT"), INPUTS, start, end)

    def call(self, job: str) -> Cost:
        cost = self.machine.cost(self.entry(job), INPUTS, STATE)
        if not math.isfinite(cost.as_f32):
            raise SystemExit(f"{job} failed in {self.path.name}")
        return cost
