"""Measures the library, and prints every table with its targets. docs/costs.md has the main ones."""

import argparse
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import chart
import host
import operations
import plan
import record
import recordings
import setting
from chips import Measured
from firmware import Build
from page import Race, Table, summary
from terms import CHIP_SHAPES, CHIPS, GAUSSIAN_SHAPES, HOST_SHAPES

PLACES = [*CHIPS, "host"]
PROFILE_LINES = 8
PAGE_TABLES = {"summary", "sequences", "streams", "single calls"}


def parse() -> argparse.Namespace:
    shapes = {f"{n},{m}": [(n, m)] for n, m in HOST_SHAPES + CHIP_SHAPES} | {"gaussian": GAUSSIAN_SHAPES}
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("places", nargs="*", metavar="PLACE", help=f"any of {', '.join(PLACES)}; all by default")
    parser.add_argument("--shapes", nargs="+", choices=shapes, metavar="N,M", help=f"any of {' '.join(shapes)}")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="update the page, its chart and the recorded counts")
    mode.add_argument("--check", action="store_true", help="only fail if a count is 5%% worse than the recorded one")
    mode.add_argument("--profile", metavar="PATTERN", help="only list the cycles by function of the counts so named")
    options = parser.parse_args()
    if unknown := set(options.places) - set(PLACES):
        parser.error(f"{unknown.pop()} is not one of {', '.join(PLACES)}")
    if options.write and (options.places or options.shapes):
        parser.error("--write measures everything, so that the page holds a single run")
    if options.write and not recordings.FOLDER.is_dir():
        parser.error("--write needs the recordings, in the folder that MICROHMM_DATA names")
    options.places = [place for place in PLACES if place in (options.places or PLACES)]
    options.chips = [place for place in options.places if place in CHIPS]
    chosen = [shape for name, group in shapes.items() if name in (options.shapes or shapes) for shape in group]
    options.shapes = list(dict.fromkeys(chosen))
    return options


def check(measured: Measured) -> None:
    failures = list(record.failures(measured))
    print(*failures, f"{len(record.counts(measured)) - len(failures)} passed, {len(failures)} failed", sep="\n")
    sys.exit(bool(failures))


def profile(measured: Measured) -> None:
    for (chip, trial), figures in measured.figures.items():
        print(f"{record.name(chip, trial)}: {figures.mean:.1f} a reading, worst call {figures.worst}", flush=True)
        lines = [
            f"{cycles / trial.run.length:10.1f} {name}\n" for name, cycles in figures.profile.most_common(PROFILE_LINES)
        ]
        subprocess.run(["arm-none-eabi-c++filt", "--no-verbose"], input="".join(lines), text=True, check=True)


def main() -> None:
    options = parse()
    trials = [trial for shape in options.shapes if shape in CHIP_SHAPES for trial in plan.trials(shape)]
    if options.profile:
        trials = [trial for trial in trials if re.search(options.profile, record.name("", trial), re.IGNORECASE)]
    if (options.check or options.profile) and not (trials and options.chips):
        raise SystemExit("no count on a chip matches")

    races: list[Race] = []
    tables: list[Table] = []
    if trials and options.chips:
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor() as pool:
            measured = Measured(options.chips, trials, pool, Path(folder))
            if options.check:
                return check(measured)
            if options.profile:
                return profile(measured)
            races += measured.races(pool, Path(folder))
            tables += measured.tables()
            if "m4f" in options.chips and (4, 8) in options.shapes:
                tables.append(operations.table(measured.paths[Build((4, 8))]["m4f"]))
    if "host" in options.places and set(options.shapes) & set(HOST_SHAPES):
        host_races, host_tables = host.measure(options.shapes)
        races, tables = races + host_races, tables + host_tables
    races = [race for race in races if race.ours]
    if not (races or tables):
        raise SystemExit("those shapes are not measured in those places")

    tables = [*([summary(races)] if races else []), *(race.table() for race in races), *tables]
    print(*(f"{table.name}\n\n{table}" for table in tables), sep="\n")
    if options.write:
        record.write(measured)
        chart.write(races)
        for table in tables:
            if table.name in PAGE_TABLES:
                table.write()
        setting.table().write()


if __name__ == "__main__":
    main()
