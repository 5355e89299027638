"""The tables in docs/memory.md."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress

from firmware import PACKAGE

PAGE = PACKAGE.parents[1] / "docs" / "memory.md"
# The folder that a build runs in changes the order of its functions, and with it a few bytes.
DRIFT, LEAST_DRIFT = 0.02, 16

Table = Sequence[Sequence[object]]


def place_of(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=<!-- {name} -->\n)(\|.*\n)*")


def lines(table: Table) -> list[str]:
    header, *rows = table
    rule = ["---:" if isinstance(cell, int) else "---" for cell in rows[0]]
    return [f"| {' | '.join(map(str, row))} |" for row in [header, rule, *rows]]


def write(name: str, table: Table) -> None:
    if not place_of(name).search(PAGE.read_text()):
        raise SystemExit(f"{PAGE.name} needs a line <!-- {name} -->")
    PAGE.write_text(place_of(name).sub("\n".join(lines(table)) + "\n", PAGE.read_text()))


def differences(name: str, table: Table, exact: bool) -> Iterator[str]:
    found = place_of(name).search(PAGE.read_text())
    published, measured = found[0].splitlines() if found else [], lines(table)
    if published:
        published = columns_of(published, measured[0])
    if len(published) != len(measured):
        yield f"{PAGE.name}: the {name} table has other rows than were measured"
        return
    for old, new in zip(published, measured, strict=True):
        if old != new and (exact or not is_near(old, new)):
            yield f"{PAGE.name}, {name}:\n  published {old}\n  measured  {new}"


def columns_of(rows: list[str], header: str) -> list[str]:
    """The columns of a published table that `header` names."""
    cells, wanted = [row[2:-2].split(" | ") for row in rows], header[2:-2].split(" | ")
    kept = [title in wanted for title in cells[0]]
    return [f"| {' | '.join(compress(row, kept))} |" for row in cells]


def is_near(old_row: str, new_row: str) -> bool:
    return old_row.count("|") == new_row.count("|") and all(
        abs(int(old) - int(new)) <= max(DRIFT * int(old), LEAST_DRIFT) if (old + new).isdigit() else old == new
        for old, new in zip(old_row.replace(" ", "").split("|"), new_row.replace(" ", "").split("|"), strict=True)
    )
