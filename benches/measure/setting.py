"""The hardware and the versions that a run used."""

import re
import subprocess
from importlib.metadata import version
from pathlib import Path

from page import Table


def first_line(*command: str) -> str:
    return subprocess.check_output(command, text=True).splitlines()[0]


def table() -> Table:
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    kind = "virtual machine" if "hypervisor" in cpu["flags"] else "machine"
    rows = [
        [
            "host",
            f"{cpu['model name']} (family {cpu['cpu family']}), {float(cpu['cpu MHz']) / 1000:.1f} GHz, a Linux {kind}",
        ],
        ["Rust", first_line("rustc", "--version")],
        *([f"`{gcc}`", first_line(gcc, "-dumpversion")] for gcc in ("arm-none-eabi-gcc", "riscv64-unknown-elf-gcc")),
        ["Python packages", ", ".join(f"{name} {version(name)}" for name in ("unicorn", "hmmlearn", "dynamax", "jax"))],
    ]
    return Table("setting", ["what", "used for these figures"], rows)
