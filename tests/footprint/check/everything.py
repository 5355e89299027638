"""Reads the tables of the `everything` firmware, and runs its calls in an emulator."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from pathlib import Path

from mcu_cost import STACK, STACK_SIZE, Machine
from unicorn import UC_HOOK_BLOCK, UC_HOOK_MEM_WRITE

STATE, INPUTS, REGION = 0x2000_0000, 0x2008_0000, 0x8_0000
SCENARIOS = ["dense", "left-right", "tiny entries", "invalid"]
LENGTHS = [5, 200]

Shape = tuple[int, int, int]


@dataclass(frozen=True, order=True)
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
    scenario: str
    length: int
    call: Call
    # The state and the inputs before the call.
    memory: bytes = field(compare=False)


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
        for scenario, length in product(SCENARIOS, LENGTHS):
            self.machine.run(self.prepare, STATE, INPUTS, SCENARIOS.index(scenario), length)
            for call in self.calls:
                memory = bytes(self.machine.cpu.mem_read(STATE, 2 * REGION))
                size, succeeded = self.machine.run(call.address, STATE, INPUTS)
                if not succeeded & 1 and scenario != "invalid":
                    raise SystemExit(f"{call.names} returned an error ({scenario}, length {length})")
                stack = Stack(size, scenario, length, call, memory)
                for name in call.entry_points():
                    deepest[name] = max(stack, deepest.get(name, stack))
        return deepest

    def frames(self, stack: Stack) -> list[tuple[int, str]]:
        """Runs a call again, for the size and the function of each frame at its deepest moment."""
        cpu, bottom = self.machine.cpu, STACK + STACK_SIZE - stack.size
        cpu.mem_write(STATE, stack.memory)
        functions = dict(self.machine.functions)
        entered: list[tuple[int, str]] = []
        live: list[tuple[int, str]] = []

        def on_block(_cpu: object, address: int, *_: object) -> None:
            if name := functions.get(address):
                pointer = cpu.reg_read(self.machine.sp)
                entered[:] = [*(frame for frame in entered if frame[0] > pointer), (pointer, name)]

        def on_bottom(*_: object) -> None:
            live[:] = [frame for frame in entered if frame[0] > bottom]

        hooks = (
            cpu.hook_add(UC_HOOK_BLOCK, on_block),
            cpu.hook_add(UC_HOOK_MEM_WRITE, on_bottom, None, bottom - 3, bottom),
        )
        cpu.ctl_flush_tb()
        self.machine.run(stack.call.address, STATE, INPUTS)
        for hook in hooks:
            cpu.hook_del(hook)
        return [(top - end, name) for (top, name), (end, _) in pairwise([*live, (bottom, "")])]
