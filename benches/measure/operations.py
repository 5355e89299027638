"""Counts the divisions and the logarithms in a step, on the Cortex-M4F."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import plan
from firmware import Firmware
from mcu_cost import Cost
from page import Table, judged
from runs import Run

DIVISION = re.compile(r"[vus]div")
# A frame as addr2line prints it, in the source of a logarithm from libm or micromath.
LOGARITHM = re.compile(r"/(log(2|10|1p)?f?|ln)\.rs:")
STEPS_PER_DIVISION = 16


def divisions(cost: Cost) -> int:
    return sum(runs for block, runs, _ in cost.blocks for _, name in block.code if DIVISION.match(name))


def logarithms(cost: Cost, path: Path) -> int:
    """Each call site of a logarithm, inlined or not, counts as often as its busiest instruction ran."""
    runs_at = Counter[int]()
    for block, runs, _ in cost.blocks:
        runs_at.update({address: runs for address, _ in block.code})
    command: list[str | Path] = ["arm-none-eabi-addr2line", "--addresses", "--inlines", "-e", path]
    places = subprocess.check_output(command, input="\n".join(map(hex, runs_at)), text=True)
    calls = Counter[tuple[str, ...]]()
    for address, *frames in map(str.splitlines, places.split("0x")[1:]):
        if depths := [depth for depth, frame in enumerate(frames) if LOGARITHM.search(frame)]:
            callers = tuple(frames[depths[-1] + 1 :])
            calls[callers] = max(calls[callers], runs_at[int(address, 16)])
    return calls.total()


def per_step(firmware: Firmware, run: Run) -> tuple[float, float]:
    """What one more reading adds, which leaves out the M step and the logarithm of the result."""
    counts, longer = [], plan.tenfold(run)
    for each in run, longer:
        firmware.reset(each.model)
        (cost,) = each.calls(firmware)
        counts.append((divisions(cost), logarithms(cost, firmware.path)))
    if counts[0][1] == 0:
        raise SystemExit(f"the logarithm of the result of {run} was not found, so others may be missed")
    added = longer.length - run.length
    return (counts[1][0] - counts[0][0]) / added, (counts[1][1] - counts[0][1]) / added


def table(path: Path) -> Table:
    firmware, rows = Firmware("m4f", path), []
    for job, run in plan.HEADLINE.items():
        for model in "dense", "left-right":
            divided, logged = per_step(firmware, run._replace(model=model))
            division = judged(f"{divided:.4f}", f"≤ 1/{STEPS_PER_DIVISION}", divided <= 1 / STEPS_PER_DIVISION)
            rows.append([job, model, division, judged(f"{logged:.4f}", "0", logged <= 0)])
    return Table("operations", ["job", "model", "divisions a step", "logarithms a step"], rows)
