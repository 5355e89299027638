"""Moves a model between hmmlearn and microhmm.

    convert.py literal MODEL.pkl             prints an `hmm!` literal to paste into firmware
    convert.py json MODEL.pkl                prints JSON for microhmm's `serde` feature
    convert.py pickle MODEL.json MODEL.pkl   saves such JSON as a CategoricalHMM or a GaussianHMM

Unpickling runs code, so convert only pickles that you trust.
"""

import json
import pickle
import sys
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from hmmlearn.hmm import CategoricalHMM, GaussianHMM
from numpy.typing import NDArray

FIELDS = ["initial", "transition", "emission"]
GAUSSIAN_FIELDS = ["means", "deviations"]
# As in `Hmm::new`, a row that sums to within this of one is scaled to one.
SLACK = 0.025 + 1e-6
F32 = np.finfo(np.float32)
# What `Gaussian::new` accepts, and what to call it.
MEAN = (float(F32.min), float(F32.max), "a finite f32")
DEVIATION = (float(F32.tiny), 1e37, "a deviation from 1.2e-38 to 1e37")
PROBABILITY = (0.0, float(F32.max), "a probability")

Model: TypeAlias = CategoricalHMM | GaussianHMM
Array = NDArray[np.float64]


def to_json(model: Model) -> str:
    return json.dumps(_single_precision(model))


def to_literal(model: Model) -> str:
    return f"hmm! {_literal(_single_precision(model), '')}"


def from_json(text: str | bytes) -> Model:
    fields = json.loads(text, object_pairs_hook=_without_repeats)
    if not isinstance(fields, dict):
        raise TypeError(f"a model is a JSON object with the fields {FIELDS}")
    if fields.pop("end", None) is not None:
        raise ValueError("the model has end probabilities, which hmmlearn does not support")
    if fields.keys() != set(FIELDS):
        raise ValueError(f"a model has the fields {FIELDS}, not {list(fields)}")
    initial, transition, emission = _checked(fields).values()
    # Without `init_params`, a later `fit` would throw these parameters away.
    if isinstance(emission, dict):
        model = GaussianHMM(n_components=len(initial), covariance_type="diag", init_params="")
        model.n_features = emission["means"].shape[1]
        model.means_, model.covars_ = emission["means"], emission["deviations"] ** 2
    else:
        model = CategoricalHMM(n_components=len(initial), n_features=emission.shape[1], init_params="")
        model.emissionprob_ = emission
    model.startprob_, model.transmat_ = initial, transition
    return model


def _single_precision(model: Model) -> dict[str, Any]:
    if not isinstance(model, CategoricalHMM | GaussianHMM):
        raise TypeError(f"the model is a {type(model).__name__}, not a CategoricalHMM or a GaussianHMM")
    emitted = ["means_", "_covars_"] if isinstance(model, GaussianHMM) else ["emissionprob_"]
    if missing := [name for name in ["startprob_", "transmat_", *emitted] if not hasattr(model, name)]:
        raise ValueError(f"the model has no {missing[0].lstrip('_')}: fit it first")
    emission = _gaussians(model) if isinstance(model, GaussianHMM) else model.emissionprob_
    return _shortest(_checked({"initial": model.startprob_, "transition": model.transmat_, "emission": emission}))


def _gaussians(model: GaussianHMM) -> dict[str, Array]:
    if model.covariance_type != "diag":
        raise ValueError(f"the covariances are {model.covariance_type!r}, and microhmm has only 'diag'")
    # `covars_` gives whole matrices, and fails on a model that was set by hand and has not been used yet.
    return {"means": model.means_, "deviations": np.sqrt(model._covars_)}


def _shortest(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: _shortest(field) if isinstance(field, dict) else _decimals(field) for name, field in fields.items()}


def _decimals(entries: Array) -> list[Any]:
    """The shortest decimals that give the nearest f32. What is possible stays so, however unlikely."""
    possible = np.where(entries > 0, np.maximum(entries, F32.tiny), entries)
    return list(possible.astype(np.float32).astype(str).astype(np.float64).tolist())


def _literal(value: dict[str, Any] | list[Any], indent: str) -> str:
    inner = indent + "    "
    if isinstance(value, dict):
        lines = [f"{inner}{name}: {_literal(field, inner)}," for name, field in value.items()]
        return "\n".join(["{", *lines, indent + "}"])
    if isinstance(value[0], list):
        return "\n".join(["[", *(f"{inner}{row}," for row in value), indent + "]"])
    return str(value)


def _checked(fields: dict[str, Any]) -> dict[str, Any]:
    initial, emission = _distributions("initial", fields["initial"], 1), fields["emission"]
    transition = _distributions("transition", fields["transition"], 2)
    if not isinstance(emission, dict):
        rows = {"emission": (emission := _distributions("emission", emission, 2))}
    elif emission.keys() == set(GAUSSIAN_FIELDS):
        ranges = zip(GAUSSIAN_FIELDS, [MEAN, DEVIATION], strict=True)
        rows = emission = {name: _numbers(name, emission[name], 2, allowed) for name, allowed in ranges}
    else:
        raise ValueError(f"hmmlearn has a table or {GAUSSIAN_FIELDS} for emissions, not {list(emission)}")
    states, columns = len(initial), next(iter(rows.values())).shape[1]
    for name, matrix in {"transition": transition, **rows}.items():
        if matrix.shape != (shape := (states, states if name == "transition" else columns)):
            raise ValueError(f"{name} has the shape {matrix.shape}, and {states} states need {shape}")
    return {"initial": initial, "transition": transition, "emission": emission}


def _distributions(name: str, value: object, dimensions: int) -> Array:
    entries = _numbers(name, value, dimensions, PROBABILITY)
    for index, total in enumerate(np.atleast_2d(entries).sum(axis=1)):
        if abs(total - 1) > SLACK:
            raise ValueError(f"{name} row {index} sums to {total:g}, not 1")
    return np.asarray(entries / entries.sum(axis=-1, keepdims=True))


def _numbers(name: str, value: object, dimensions: int, allowed: tuple[float, float, str]) -> Array:
    cells, (least, most, kind) = np.array(value, dtype=object), allowed
    if cells.ndim != dimensions or cells.size == 0:
        raise ValueError(f"{name} must be a list of {'numbers' if dimensions == 1 else 'rows of one length'}")
    for index, row in enumerate(np.atleast_2d(cells)):
        for column, entry in enumerate(row):
            if isinstance(entry, bool) or not isinstance(entry, int | float) or not least <= entry <= most:
                raise ValueError(f"{name} row {index}, column {column} is {entry!r}, not {kind}")
    return cells.astype(np.float64)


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
