"""Finds the library's public methods, so that none is left out of the proof."""

import json
import re
import subprocess
from pathlib import Path

from firmware import PACKAGE

INHERENT = re.compile(r'id="implementations-list"(.*?)id="(trait|synthetic)-implementations"', re.DOTALL)
METHOD = re.compile(r'class="fn">(\w+)</a>(\(\))?')
# The firmware and the manual call these by their short names.
SHORT_NAMES = {"Model": "Hmm", "Decoder": "Viterbi"}


def public_methods() -> set[str]:
    """All but `ln_f64`, which has a firmware of its own, and each `new()`, which `prepare` calls."""
    command = ["cargo", "doc", "-q", "--no-deps", "--package=microhmm", "--message-format=json"]
    output = subprocess.run(command, cwd=PACKAGE, capture_output=True, text=True, check=True).stdout
    files = (name for line in output.splitlines() for name in json.loads(line).get("filenames", []))
    pages = next(Path(name).parent for name in files if name.endswith("index.html"))
    methods = {
        f"{SHORT_NAMES.get(owner, owner)}::{method}"
        for page in [*pages.rglob("struct.*.html"), *pages.rglob("enum.*.html")]
        for owner in [page.name.split(".")[1]]
        for section, _ in INHERENT.findall(page.read_text())
        for method, takes_nothing in METHOD.findall(section)
        if not (method == "new" and takes_nothing)
    }
    # This fails if rustdoc's pages have changed so that nothing is found.
    methods.remove("Probability::ln_f64")
    if missed := {"Hmm::likelihood", "Viterbi::decode", "Counts::add"} - methods:
        raise SystemExit(f"rustdoc's pages no longer show {missed}: was a type renamed or moved?")
    return methods
