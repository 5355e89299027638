"""Builds the firmwares, and looks into the linked files."""

import json
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection

PACKAGE = Path(__file__).resolve().parents[1]
TARGETS = {"m4f": "thumbv7em-none-eabihf", "m0": "thumbv6m-none-eabi", "rv32": "riscv32imac-unknown-none-elf"}
PROFILES = {"s": "small", "3": "release"}
PANIC_SYMBOL = "error(panic-never)"
F64_ROUTINE = re.compile(r"__aeabi_(c?d[a-z]|d2|\w+2d$)|__[a-z]+df[a-z]*\d?$")


class Panics(Exception):
    """A firmware does not link, because it can panic. The message says where."""


@dataclass(frozen=True)
class Build:
    chip: str
    level: str

    def __str__(self) -> str:
        return f"{self.chip}, opt-level {self.level}"

    def link(self, name: str, *options: str) -> Path:
        """Returns the linked file. Only a link that fails is made again with the line numbers, which take time."""
        try:
            return self.link_with(name, options, "-Cdebuginfo=0")
        except Panics:
            return self.link_with(name, options, "--emit=obj")

    def link_with(self, name: str, options: Iterable[str], flag: str) -> Path:
        command = ["cargo", "rustc", "--bin", name, "--message-format=json", *options]
        command += ["--target", TARGETS[self.chip], "--profile", PROFILES[self.level], "--", flag]
        cargo = subprocess.run(command, cwd=PACKAGE, capture_output=True, text=True, check=False)
        messages = [json.loads(line) for line in cargo.stdout.splitlines()]
        if cargo.returncode == 0:
            return next(Path(m["executable"]) for m in messages if m.get("executable"))
        errors = "".join(m["message"]["rendered"] for m in messages if m.get("message", {}).get("level") == "error")
        code = re.search(r'"-o" "([^"]+)"', errors)
        if PANIC_SYMBOL not in errors or not code:
            raise SystemExit(errors + cargo.stderr)
        sites = self.panic_sites(Path(f"{code[1]}.o")) if flag == "--emit=obj" else []
        raise Panics(demangled(sorted(set(sites))))

    def panic_sites(self, code: Path) -> Iterator[str]:
        """Each call of one of `core`'s panicking functions, with the inlined functions around it."""
        with code.open("rb") as file:
            calls = list(calls_in(ELFFile(file)))
        doomed = {callee for _, _, callee in calls if PANIC_SYMBOL in callee}
        helper = re.compile(r"rust_begin_unwind|4core.*(panic|_fail|_overflow)")
        while more := {function_in(s) for s, _, callee in calls if callee in doomed and helper.search(s)} - doomed:
            doomed |= more
        addr2line = "riscv64-unknown-elf-addr2line" if self.chip == "rv32" else "arm-none-eabi-addr2line"
        for section, offset, callee in calls:
            if callee in doomed and function_in(section) not in doomed:
                command = [addr2line, "-Cfips", "-e", str(code), "-j", section, hex(offset)]
                frames = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
                yield f"  {callee}\n" + "\n".join(f"    {frame.strip()}" for frame in frames or [section])


def demangled(lines: Iterable[str]) -> str:
    command = ["arm-none-eabi-c++filt", "--no-verbose"]
    return subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=True).stdout


def calls_in(elf: ELFFile) -> Iterator[tuple[str, int, str]]:
    """The section, the offset in it and the callee, for each reference in an object file's code."""
    symbols = symbol_names(elf)
    for section in elf.iter_sections():
        code = section.name.removeprefix(".rela").removeprefix(".rel")
        if isinstance(section, RelocationSection) and code.startswith(".text."):
            for reference in section.iter_relocations():
                yield code, reference["r_offset"], symbols[reference["r_info_sym"]]


def function_in(section: str) -> str:
    return section.removeprefix(".text.").removeprefix("unlikely.")


def symbol_names(elf: ELFFile) -> list[str]:
    tables = (section for section in elf.iter_sections() if isinstance(section, SymbolTableSection))
    return [symbol.name for table in tables for symbol in table.iter_symbols()]


def flash(firmware: Path) -> int:
    """Bytes of code and constants. Unwind tables are left out, as firmware linker scripts do."""
    with firmware.open("rb") as file:
        loaded = (s for s in ELFFile(file).iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC)
        return sum(s["sh_size"] for s in loaded if not s.name.startswith((".ARM.ex", ".eh_frame")))


def f64_routines(firmware: Path) -> list[str]:
    with firmware.open("rb") as file:
        return sorted(filter(F64_ROUTINE.match, symbol_names(ELFFile(file))))
