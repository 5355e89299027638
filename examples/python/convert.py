"""Moves a model between hmmlearn and microhmm.

    convert.py literal MODEL.pkl             prints an `hmm!` literal to paste into firmware
    convert.py json MODEL.pkl                prints JSON for microhmm's `serde` feature
    convert.py pickle MODEL.json MODEL.pkl   saves such JSON as a CategoricalHMM

Unpickling runs code, so convert only pickles that you trust.
"""

import json
import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from numpy.typing import NDArray

# microhmm's name for each group of parameters, and hmmlearn's.
GROUPS = {"initial": "startprob_", "transition": "transmat_", "emission": "emissionprob_"}
# As in `Hmm::new`, a row that sums to within this of one is scaled to one.
SLACK = 0.025 + 1e-6


def to_json(model: CategoricalHMM) -> str:
    return json.dumps(_single_precision(model))


def to_literal(model: CategoricalHMM) -> str:
    groups = _single_precision(model)
    lines = ["hmm! {", f"    initial: {groups.pop('initial')},"]
    for name, rows in groups.items():
        lines += [f"    {name}: [", *(f"        {row}," for row in rows), "    ],"]
    return "\n".join([*lines, "}"])


def from_json(text: str | bytes) -> CategoricalHMM:
    fields = json.loads(text, object_pairs_hook=_without_repeats)
    if not isinstance(fields, dict):
        raise TypeError(f"a model is a JSON object with the fields {list(GROUPS)}")
    if fields.pop("end", None) is not None:
        raise ValueError("the model has end probabilities, which hmmlearn does not support")
    if fields.keys() != GROUPS.keys():
        raise ValueError(f"a model has the fields {list(GROUPS)}, not {list(fields)}")
    groups = _checked(fields)
    states, symbols = groups["emission"].shape
    # Without `init_params`, a later `fit` would throw these parameters away.
    model = CategoricalHMM(n_components=states, n_features=symbols, init_params="")
    for name, attribute in GROUPS.items():
        setattr(model, attribute, groups[name])
    return model


def _single_precision(model: CategoricalHMM) -> dict[str, list[Any]]:
    if not isinstance(model, CategoricalHMM):
        raise TypeError(f"the model is a {type(model).__name__}, not a CategoricalHMM")
    if missing := [attribute for attribute in GROUPS.values() if not hasattr(model, attribute)]:
        raise ValueError(f"the model has no {missing[0]}: fit it first")
    groups = _checked({name: getattr(model, attribute) for name, attribute in GROUPS.items()})
    return {name: _shortest(entries) for name, entries in groups.items()}


def _shortest(entries: NDArray[np.float64]) -> list[Any]:
    """The shortest decimals that give the nearest f32. What is possible stays so, however unlikely."""
    possible = np.where(entries > 0, np.maximum(entries, np.finfo(np.float32).tiny), 0)
    return list(possible.astype(np.float32).astype(str).astype(np.float64).tolist())


def _checked(fields: dict[str, Any]) -> dict[str, NDArray[np.float64]]:
    groups = {name: _rows(name, fields[name], 1 if name == "initial" else 2) for name in GROUPS}
    states = len(groups["initial"])
    for name, shape in ("transition", (states, states)), ("emission", (states, groups["emission"].shape[1])):
        if groups[name].shape != shape:
            raise ValueError(f"{name} has the shape {groups[name].shape}, and {states} states need {shape}")
    return groups


def _rows(name: str, value: object, dimensions: int) -> NDArray[np.float64]:
    cells = np.array(value, dtype=object)
    if cells.ndim != dimensions:
        raise ValueError(f"{name} must be a list of {'numbers' if dimensions == 1 else 'rows of one length'}")
    for index, row in enumerate(np.atleast_2d(cells)):
        for column, entry in enumerate(row):
            if isinstance(entry, bool) or not isinstance(entry, int | float) or not 0 <= entry < np.inf:
                raise ValueError(f"{name} row {index}, column {column} is {entry!r}, not a probability")
        if abs(sum(row) - 1) > SLACK:
            raise ValueError(f"{name} row {index} sums to {sum(row)}, not 1")
    entries = cells.astype(np.float64)
    return np.asarray(entries / entries.sum(axis=-1, keepdims=True))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError(f"a field is given twice in {[name for name, _ in pairs]}")
    return fields


def main(arguments: list[str]) -> None:
    try:
        match arguments:
            case ["literal" | "json" as form, source]:
                model = pickle.loads(Path(source).read_bytes())
                print(to_literal(model) if form == "literal" else to_json(model))
            case ["pickle", source, target]:
                Path(target).write_bytes(pickle.dumps(from_json(Path(source).read_bytes())))
            case _:
                sys.exit(__doc__)
    except (pickle.UnpicklingError, EOFError) as error:
        sys.exit(f"{source} is not a pickle: {error}")
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        sys.exit(f"{source} is not JSON: {error}")
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"{source}: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
