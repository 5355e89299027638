"""Trains and exports four models outside the checkout, and holds the firmware that is built from them to the tool.

Usage: python check.py, with `microhmm` on the PATH. Rust builds in CARGO_TARGET_DIR.
"""

import csv
import math
import os
import random
import re
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import logs

TARGET = "thumbv7em-none-eabihf"
GCC = "arm-none-eabi-gcc -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard -Os -nostartfiles -Wl,--gc-sections"
MODELS = {
    "room": (logs.room, "train --column lux --states 3 --cuts 50,150,250,400 --hysteresis 10"),
    "lift": (
        logs.lift,
        "train --column hertz,joules,door --difference joules --label doing --all-columns"
        " --emission gaussian --states 2 --weight 0.5 --least-duration 4",
    ),
    "wand": (logs.wand, "train --column x,y --sequence sample --class gesture --emission gaussian --states 6"),
    "pump": (logs.pump, "monitor --column amps"),
}


def run(command: str) -> str:
    return subprocess.run(command.split(), check=True, text=True, stdout=subprocess.PIPE, timeout=900).stdout


def write_csv(path: str, log: logs.Log) -> None:
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([log[0], *log[1]])


def write_rows(path: str, log: logs.Log) -> None:
    """The numbers and the words of a log, as the firmware's doubles."""
    cells = (logs.WORDS.index(cell) if cell in logs.WORDS else cell for row in log[1] for cell in row)
    Path(path).write_bytes(b"".join(struct.pack("<d", cell) for cell in cells if not isinstance(cell, str)))


def export_all() -> None:
    dice = random.Random(1)
    for name, (simulate, command) in MODELS.items():
        write_csv(f"{name}-first.csv", simulate(dice, False))
        later = simulate(dice, True)
        write_csv(f"{name}.csv", later)
        write_rows(f"{name}.rows", later)
        run(f"microhmm {command} --output {name}.json {name}-first.csv")
        run(f"microhmm export {name}.json --to c --longest 600")
    run("microhmm export lift.json --to image")
    run("microhmm export wand.json --to image")


def compare(out: str, command: str, columns: list[str]) -> None:
    """Decisions must be equal, and a surprise or a probability nearly so."""
    expected = list(csv.DictReader(run(f"microhmm {command}").splitlines()))
    found = [line.split("\t") for line in Path(out).read_text(encoding="utf-8").splitlines()]
    assert len(found) == len(expected) >= 2, f"{out} has {len(found)} rows, and the tool gives {len(expected)}"
    for row, cells in zip(expected, found, strict=True):
        for column, cell in zip(columns, cells, strict=True):
            is_number = column in ("surprise", "probability")
            agrees = math.isclose(float(cell), float(row[column]), abs_tol=1e-3) if is_number else cell == row[column]
            assert agrees, f"{out} has {cells} where the tool has {row}"
    print(f"{len(found)} rows of {out} are as in `{command}`")


def check_decisions() -> None:
    run("qemu-system-arm -machine mps2-an386 -display none -semihosting -kernel build/firmware")
    for name in ("room", "lift"):
        compare(f"{name}.out", f"decode {name}.json {name}.csv", ["state", "live", "surprise"])
    compare("wand.out", "decode wand.json wand.csv", ["class", "probability"])
    compare("spotted.out", "spot wand.json wand.csv", ["first_row", "last_row", "class"])
    compare("pump.out", "monitor --column amps pump.csv", ["row", "reason"])


def check_images() -> None:
    for name, kind in {"room": "adaptation", "lift": "adaptation", "wand": "bank", "pump": "monitor"}.items():
        description = run(f"microhmm inspect {name}.saved")
        assert kind in description, description
    print("`inspect` reads what the firmware saved")


def check_names() -> None:
    """An archive defines only its own names, has no way to panic, and needs only memory functions and arithmetic."""
    for name in MODELS:
        for line in run(f"arm-none-eabi-nm --portability build/{name}/lib{name}.a").splitlines():
            symbol, kind, *_ = *line.split(), "member"
            allowed = r"mem(cpy|move|set)|__aeabi_\w+" if kind == "U" else rf"{name}_\w+"
            assert "panic" not in symbol and (kind.islower() or re.fullmatch(allowed, symbol)), line


def check_other_headers() -> None:
    """Another export, shape or size does not link."""
    header = Path("build/room/room.h").read_text()
    for number in ("EXPORT", "LABELS", "FILTER_BYTES"):
        Path("room.h").write_text(header.replace(f"#define ROOM_{number} ", f"#define ROOM_{number} 1"))
        command = f"{GCC} -DFILTERS flash.c build/room/libroom.a".split()
        linked = subprocess.run(command, check=False, text=True, capture_output=True)
        assert linked.returncode != 0 and "undefined reference to `room_filter" in linked.stderr, linked
    Path("room.h").unlink()


def flash_of(program: str) -> int:
    sections = re.findall(r"^\.(?:text|rodata|data) +(\d+)", run(f"arm-none-eabi-size -A {program}"), re.MULTILINE)
    return sum(map(int, sections))


def check_flash() -> None:
    """Filtering is the smallest job, so the bindings weigh most in it."""
    run(f"make -C room TARGET={TARGET}")
    run(f"{GCC} -Iroom flash.c -o empty.elf")
    run(f"{GCC} -Iroom -DFILTERS flash.c room/libroom.a -o filters.elf")
    in_c = flash_of("filters.elf") - flash_of("empty.elf")

    # The Rust program takes the place of the bindings, with their library and their profile.
    Path("room/src/bin/flash").mkdir(parents=True)
    shutil.copy("flash.rs", "room/src/bin/flash/main.rs")
    run("microhmm export room.json --to rust --output room/src/bin/flash/room.rs")
    run(f"cargo build -q --release --target {TARGET} --manifest-path room/Cargo.toml --bin flash")
    in_rust = flash_of(f"{os.environ['CARGO_TARGET_DIR']}/{TARGET}/release/flash")
    print(f"filtering adds {in_c} bytes of flash in C, and {in_rust} in Rust")
    assert in_c <= 1.2 * in_rust


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(Path(__file__).parent, folder, dirs_exist_ok=True)
        os.chdir(folder)
        export_all()
        subprocess.run(["cmake", "-B", "build", f"-DMICROHMM_BUILD_DIR={os.environ['CARGO_TARGET_DIR']}"], check=True)
        subprocess.run(["cmake", "--build", "build"], check=True)
        check_decisions()
        check_images()
        check_names()
        check_other_headers()
        check_flash()


if __name__ == "__main__":
    main()
