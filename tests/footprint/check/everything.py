"""Reads the tables of the `everything` firmware, and runs its calls in an emulator."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from mcu_cost import Machine

STATE, INPUTS, REGION = 0x2000_0000, 0x2010_0000, 0x10_0000
SCENARIOS = ["dense", "left-right", "tiny entries", "invalid"]
LENGTHS = [5, 200]

Shape = tuple[int, int, int]


@dataclass(frozen=True)
class Call:
    names: str
    own_state: int
    address: int

    def entry_points(self) -> list[str]:
        owner, _, methods = self.names.partition("::")
        return [f"{owner}::{method}" for method in methods.split()]


@dataclass(frozen=True, order=True)
class Stack:
    size: int
    own_state: int
    scenario: str


class Everything:
    def __init__(self, chip: str, firmware: Path) -> None:
        self.machine = Machine(chip, firmware, counting=False)
        self.machine.cpu.mem_map(STATE, 2 * REGION)
        contents = next(address for name, address in self.machine.address.items() if "CONTENTS" in name)
        ((self.prepare, calls, call_lists, sizes, size_lists),) = self.records(contents, 1, 5)
        self.calls = [Call(name, *rest) for name, rest in self.table(calls, call_lists, 4)]
        self.sizes: dict[str, dict[Shape, int]] = {}
        for name, (n, m, k, size) in self.table(sizes, size_lists, 6):
            self.sizes.setdefault(name, {})[n, m, k] = size

    def records(self, address: int, count: int, words: int) -> Iterator[tuple[int, ...]]:
        return struct.iter_unpack(f"<{words}I", self.machine.cpu.mem_read(address, 4 * words * count))

    def table(self, address: int, lists: int, words: int) -> Iterator[tuple[str, list[int]]]:
        """A list of lists of records, each of which starts with a name."""
        for start, count in self.records(address, lists, 2):
            for name, length, *rest in self.records(start, count, words):
                yield self.machine.cpu.mem_read(name, length).decode(), rest

    def stacks(self) -> dict[str, Stack]:
        """The deepest stack of each entry point, over all kinds of observation, scenarios and lengths."""
        deepest: dict[str, Stack] = {}
        for (index, scenario), length in product(enumerate(SCENARIOS), LENGTHS):
            self.machine.run(self.prepare, STATE, INPUTS, index, length)
            for call in self.calls:
                size, succeeded = self.machine.run(call.address, STATE, INPUTS)
                stack = Stack(size, call.own_state, f"{scenario}, length {length}")
                if not succeeded & 1 and scenario != "invalid":
                    raise SystemExit(f"{call.names} returned an error ({stack.scenario}), so it was not measured")
                for name in call.entry_points():
                    deepest[name] = max(stack, deepest.get(name, stack))
        return deepest
