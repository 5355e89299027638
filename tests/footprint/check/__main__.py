"""Proves that no call can panic or links f64, and holds flash, RAM and stack to docs/memory.md."""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import manual
from api import public_methods
from everything import Everything, Shape, Stack
from firmware import PROFILES, TARGETS, Build, Panics, demangled, f64_routines, flash
from formulas import formula
from jobs import GAUSSIAN_ADAPTER_LIMIT, GAUSSIAN_JOBS, JOBS, STACK_LIMIT, Job

CHIP_NAMES = {"m4f": "M4F", "m0": "M0+", "rv32": "RV32"}

# Every chip and both levels, in under half the time of all six builds.
QUICK = [Build("m4f", "s"), Build("m0", "3"), Build("rv32", "3")]


@dataclass(frozen=True)
class Family:
    """The emissions that a set of tables is about."""

    # What its tables' names start with, and the form of `everything` that has its calls.
    prefix: str
    form: str
    jobs: list[Job]
    shapes: list[tuple[int, int]]


FAMILIES = [
    Family("", "", JOBS, [(4, 8), (8, 16)]),
    Family("gaussian ", "gaussian", GAUSSIAN_JOBS, [(4, 3), (8, 6)]),
]


@dataclass
class Survey:
    """What one build takes, and what is wrong with it."""

    build: Build
    faults: list[str] = field(default_factory=list)
    flash: dict[str, int] = field(default_factory=dict)
    # By the features that `everything` was built with, and then by call.
    stacks: dict[str, dict[str, Stack]] = field(default_factory=dict)
    sizes: dict[str, dict[Shape, int]] = field(default_factory=dict)

    @property
    def is_thorough(self) -> bool:
        """Each form of `everything` is slow to link, so most are left to the level that removes the fewest checks."""
        return self.build.level == "s"

    def link(self, name: str, *options: str, uses_f64: bool = False) -> Path | None:
        try:
            firmware = self.build.link(name, *options)
        except Panics as sites:
            self.faults.append(f"`{' '.join([name, *options])}` can panic:\n{sites}")
            return None
        routines = f64_routines(firmware)
        if bool(routines) != uses_f64:
            self.faults.append(f"`{name}` links these f64 routines: {', '.join(routines) or 'none'}")
        return firmware

    def weigh_jobs(self) -> None:
        for job in [*JOBS, *GAUSSIAN_JOBS]:
            if firmware := self.link(job.firmware):
                self.flash[job.firmware] = flash(firmware)

    def run_everything(self, explain: bool, only: str | None) -> None:
        for form in ["", "gaussian", *(["chains", "combined"] if self.is_thorough else [])]:
            if only in (None, form or "plain") and (firmware := self.link("everything", f"--features={form}")):
                everything = Everything(self.build.chip, firmware)
                self.stacks[form], self.sizes = self.measure(everything, form or "plain", explain), everything.sizes

    def measure(self, everything: Everything, form: str, explain: bool) -> dict[str, Stack]:
        stacks = everything.stacks()
        for name, stack in stacks.items():
            if explain and not stack.call.own_state and stack.size > STACK_LIMIT:
                case = f"{form}, {stack.scenario}, length {stack.length}"
                print(f"{self.build}: {name} takes {stack.size} bytes ({case})")
                print(demangled(f"{size:8} {owner}" for size, owner in everything.frames(stack)))
        return stacks

    def in_place(self, form: str) -> list[Stack]:
        return [stack for stack in self.stacks.get(form, {}).values() if not stack.call.own_state]

    def link_the_rest(self, quick: bool) -> None:
        self.link("interchange")
        if self.is_thorough and self.build.chip == "m4f" and not quick:
            for form in "odd-shape", "odd-shape,chains", "odd-shape,chains,gaussian":
                self.link("everything", f"--features={form}")

    def test_the_checks(self) -> None:
        self.link("double", uses_f64=True)
        try:
            self.build.link("filtering", "--features=add-panic")
            self.faults.append("a firmware with a panic in it linked")
        except Panics as sites:
            if "filtering.rs" not in str(sites):
                self.faults.append(f"an added panic was not traced to its line:\n{sites}")


def targets(surveys: list[Survey]) -> Iterator[list[object]]:
    """Each limit beside its figure. They are printed, and are no part of the page."""

    def row(title: str, limit: int, figure: int) -> list[object]:
        return [title, limit, figure, "met" if figure <= limit else "MISSED"]

    for survey in surveys:
        for job in JOBS:
            if job.flash_limit and survey.build == Build("m4f", "s") and job.firmware in survey.flash:
                yield row(f"Flash on M4F, s: {job.title.lower()}", job.flash_limit, survey.flash[job.firmware])
    for chip, name in CHIP_NAMES.items():
        stacks = [
            stack for s in surveys if s.build.chip == chip for form in ("", "chains") for stack in s.in_place(form)
        ]
        if stacks:
            yield row(f"Stack on {name}: any call that works in place", STACK_LIMIT, max(stacks).size)
    if sizes := [s.sizes["gaussian::Adapter<N, M, K>"][4, 3, 64] for s in surveys if s.sizes]:
        yield row("RAM: `gaussian::Adapter<4, 3, 64>`", GAUSSIAN_ADAPTER_LIMIT, max(sizes))


def tables(family: Family, surveys: list[Survey]) -> Iterator[tuple[str, manual.Table]]:
    builds = [f"{CHIP_NAMES[s.build.chip]}, {s.build.level}" for s in surveys]
    if all(s.flash for s in surveys):
        rows = [[job.title, *(s.flash.get(job.firmware) for s in surveys)] for job in family.jobs]
        yield f"{family.prefix}flash", [["job", *builds], *rows]
    if not all(family.form in s.stacks for s in surveys):
        return

    def deepest(title: str, names: list[str]) -> list[object]:
        return [title, *(max(s.stacks[family.form][name].size for name in names) for s in surveys)]

    by_value = [name for name, stack in surveys[0].stacks[family.form].items() if stack.call.own_state]
    yield f"{family.prefix}stack", [["job", *builds], *(deepest(job.title, job.calls) for job in family.jobs)]
    yield f"{family.prefix}by value", [["call", *builds], *(deepest(f"`{name}`", [name]) for name in by_value)]

    sizes = {
        name: {shape: max(s.sizes[name][shape] for s in surveys) for shape in shapes}
        for name, shapes in surveys[0].sizes.items()
    }

    def examples(name: str) -> list[int]:
        # K is the length of a window, block, delay or lag, or the number of classes.
        return [sizes[name][n, m, 4 if name.startswith("Classifier") else 64] for n, m in family.shapes]

    def type_row(name: str) -> list[object]:
        written, padding = formula(name, sizes[name])
        if family.form == "gaussian":
            return [f"`{name.replace(', M', ', D')}`", written.replace("M", "D"), padding, *examples(name)]
        return [f"`{name}`", written, padding, *examples(name)]

    columns = [str(shape) for shape in family.shapes]
    names = [name for name in sizes if name.rpartition("::")[0] == family.form]
    yield f"{family.prefix}types", [["type", "bytes", "padding", *columns], *map(type_row, names)]
    # Of two forms of a type, the first is the plain one.
    plain = {name.partition("<")[0]: name for name in reversed(sizes)}
    ram = [
        [job.title, ", ".join(f"`{name}`" for name in job.state) or "none"]
        + [sum(examples(plain[name])[column] for name in job.state) for column in range(len(columns))]
        for job in family.jobs
    ]
    yield f"{family.prefix}ram", [["job", "state", *columns], *ram]


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/footprint/run", description=__doc__)
    parser.add_argument("--write", action="store_true", help="rewrite the tables instead of comparing them")
    parser.add_argument("--frames", action="store_true", help="list the frames of each stack that is too deep")
    parser.add_argument("--quick", action="store_true", help="one build for each chip, as in CI")
    part = parser.add_argument_group("a part of the check, which leaves docs/memory.md aside")
    part.add_argument("--chip", choices=TARGETS)
    part.add_argument("--level", choices=PROFILES)
    part.add_argument("--only", choices=["flash", "stack"])
    part.add_argument(
        "--form", choices=["plain", "gaussian", "chains", "combined"], help="of the calls, for --only stack"
    )
    args = parser.parse_args()
    is_whole = not (args.chip or args.level or args.only or args.form)
    if args.write and (args.quick or not is_whole):
        parser.error("--write needs the whole check")

    def survey_of(build: Build) -> Survey:
        survey = Survey(build)
        if args.only != "stack":
            survey.weigh_jobs()
        if args.only != "flash":
            survey.run_everything(args.frames, args.form)
        if not args.only:
            survey.link_the_rest(args.quick)
            survey.test_the_checks()
        print("\n".join([f"{build}: {'FAILED' if survey.faults else 'ok'}", *survey.faults]), flush=True)
        return survey

    builds = QUICK if args.quick else [Build(chip, level) for chip in TARGETS for level in PROFILES]
    # Cargo runs one build of a profile at a time.
    with ThreadPoolExecutor(len(PROFILES)) as pool:
        chosen = (b for b in builds if args.chip in (None, b.chip) and args.level in (None, b.level))
        surveys = list(pool.map(survey_of, chosen))

    proved = {name for survey in surveys for stacks in survey.stacks.values() for name in stacks}
    unproved = sorted(public_methods() - proved) if "combined" in surveys[0].stacks and not args.form else []
    if unproved:
        print("Add these to src/bin/everything/calls.rs:", *unproved)
    if rows := list(targets(surveys)):
        print("\ntargets", *manual.lines([["target", "limit", "measured", "verdict"], *rows]), sep="\n")
    stale: list[str] = []
    for name, table in (each for family in FAMILIES for each in tables(family, surveys)):
        print(f"\n{name}", *manual.lines(table), sep="\n")
        if args.write:
            manual.write(name, table)
        elif is_whole:
            stale += manual.differences(name, table, exact=name.endswith(("types", "ram")))
    if stale:
        print("", *stale, "If the change is meant, run this again with --write.", sep="\n")
    if unproved or stale or any(survey.faults for survey in surveys):
        raise SystemExit("the footprint check failed")


main()
