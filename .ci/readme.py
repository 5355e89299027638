"""Checks the README's figures against the pages that they come from, or rewrites them.

To add a row to the README's speed or flash table, write `| NAME |` with its name in the source, and run `--write`.
"""

import argparse
import difflib
import re
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"

# For each job's page: the heading above its table, and the row and the column of its headline figure.
# The tests on recordings hold these rows to what they measure.
HEADLINES = {
    "activity.md": ("## On real recordings", "Whole trials", "rows right"),
    "spotting.md": ("### Pen digits", "0.01, the default", "run together"),
    "monitor.md": ("## Figures", "all", "score"),
}

Row = list[str]


def find_table(text: str, marker: str) -> re.Match[str]:
    """The first table after the line `marker`, as groups for its header, its rule and its other rows."""
    found = re.search(rf"^{re.escape(marker)}\n(?:.*\n)*?(\|.*\n)(\|.*\n)((?:\|.*\n)+)", text, re.MULTILINE)
    if not found:
        raise SystemExit(f"error: there is no table after {marker}")
    return found


def cells(line: str) -> Row:
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def figure(page: str, marker: str, name: str, column: str) -> str:
    table = find_table((ROOT / "docs" / page).read_text(encoding="utf-8"), marker)
    header = cells(table[1])
    for row in map(cells, table[3].splitlines()):
        if row[0] == name and column in header:
            return row[header.index(column)]
    raise SystemExit(f'error: the table after {marker} in docs/{page} lacks the row "{name}" or the column "{column}"')


def speed(header: Row, row: Row) -> Row:
    return [row[0], *(figure("costs.md", "<!-- summary -->", row[0], column) for column in header[1:])]


def flash(_header: Row, row: Row) -> Row:
    markers = ["<!-- flash -->", "<!-- gaussian flash -->"]
    return [row[0], *(f"{int(figure('memory.md', marker, row[0], 'M4F, s')):,}" for marker in markers)]


def job(_header: Row, row: Row) -> Row:
    """The first cell links to the job's page, and the last begins with its figure."""
    page = row[0].partition("(docs/")[2].removesuffix(")")
    return [*row[:-1], f"{figure(page, *HEADLINES[page])} {row[-1].partition(' ')[2]}"]


def refreshed(text: str, marker: str, refresh: Callable[[Row, Row], Row]) -> str:
    table = find_table(text, marker)
    rows = (refresh(cells(table[1]), cells(line)) for line in table[3].splitlines())
    return text[: table.start(3)] + "".join(f"| {' | '.join(row)} |\n" for row in rows) + text[table.end(3) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="rewrite the README's figures")
    should_write = parser.parse_args().write

    old = new = README.read_text(encoding="utf-8")
    for marker, refresh in [("<!-- jobs -->", job), ("<!-- speed -->", speed), ("<!-- flash -->", flash)]:
        new = refreshed(new, marker, refresh)
    if should_write:
        README.write_text(new, encoding="utf-8")
    elif new != old:
        print(*difflib.unified_diff(old.splitlines(), new.splitlines(), "README", "docs", n=0, lineterm=""), sep="\n")
        raise SystemExit("error: the README's figures differ from their sources: run .ci/steps/85-readme --write")


if __name__ == "__main__":
    main()
