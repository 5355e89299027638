"""The library on this computer, beside hmmlearn and dynamax."""

import json
import os
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence

import peers
from page import Race, Table, at_most, figure, times
from terms import ALGORITHMS, BENCHES, Shape

DATA = {"long": "host, 1 × 100,000", "short": "host, 1,000 × 50"}
GAUSSIAN_DATA = {"Gaussian": "host, Gaussians", "left-right Gaussian": "host, left-right Gaussians"}
HMMLEARN_TARGETS = [6, 10, 4]
HMMLEARN_AT_4_8 = {"likelihood": 4, "Baum-Welch": 4}
DYNAMAX_TARGET = 2
SMALL_WORKSPACE_TARGET = 2.2

Cases = dict[str, dict[str, peers.Case]]


def measure(shapes: Sequence[Shape]) -> tuple[list[Race], list[Table]]:
    command = [
        "cargo",
        "bench",
        "-q",
        "-p",
        "microhmm",
        "--bench",
        "host",
        "--",
        "--json",
        *(f"{n},{m}" for n, m in shapes),
    ]
    cases: Cases = defaultdict(dict)
    # XLA builds for the processor at hand, and so does this.
    environment = os.environ | {
        "RUSTFLAGS": "-Ctarget-cpu=native",
        "CARGO_TARGET_DIR": str(BENCHES / "chips" / "target" / "host"),
    }
    for line in subprocess.check_output(command, cwd=BENCHES.parent, env=environment, text=True).splitlines():
        case: peers.Case = json.loads(line)
        cases[case["name"]][str(tuple(case["shape"]))] = case

    # JAX starts a thread for each core that it may use.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    races, tables = [], []
    for name, place in DATA.items():
        ours = {shape: case["nanoseconds"] for shape, case in cases[name].items()}
        hmmlearn = {shape: peers.hmmlearn(case) for shape, case in cases[name].items()}
        dynamax = {shape: peers.dynamax(case) for shape, case in cases[name].items()}
        races.append(Race(place, "hmmlearn", ours, hmmlearn, HMMLEARN_TARGETS, HMMLEARN_AT_4_8))
        races.append(Race(place, "dynamax", ours, dynamax, [DYNAMAX_TARGET] * 3, {}, 1))
    for name, place in GAUSSIAN_DATA.items():
        ours = {shape: case["nanoseconds"] for shape, case in cases[name].items()}
        hmmlearn = {shape: peers.hmmlearn(case) for shape, case in cases[name].items()}
        races.append(Race(place, "hmmlearn", ours, hmmlearn, HMMLEARN_TARGETS, {}, None))
    if "roomy" in cases:
        tables.append(Table("hard cases", ["case", "against", *ALGORITHMS], list(hard_rows(cases))))
    return races, tables


def hard_rows(cases: Cases) -> Iterator[list[str]]:
    for label, name, against, plain in [
        ("1,000,000 symbols in 4 KiB", "4 KiB", "room for every row", "roomy"),
        ("left-right, 1,000 × 100", "left-right", "the plain model", "long"),
        ("one zero", "one zero", "the plain model", "long"),
        ("subnormal entries", "subnormal", "the plain model", "long"),
    ]:
        ((shape, case),) = cases[name].items()
        cells = []
        for job, hard, easy in zip(ALGORITHMS, case["nanoseconds"], cases[plain][shape]["nanoseconds"], strict=True):
            has_target = (name, job) == ("4 KiB", "Baum-Welch")
            ratio = at_most(hard / easy, SMALL_WORKSPACE_TARGET) if has_target else times(hard / easy)
            cells.append(f"{figure(hard)} / {figure(easy)} = {ratio}")
        yield [f"{label}, {shape}", against, *cells]
