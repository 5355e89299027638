"""Moves a model between hmmlearn and microhmm.

    convert.py literal MODEL.pkl             prints an `hmm!` literal to paste into firmware
    convert.py json MODEL.pkl                prints JSON for microhmm's `serde` feature
    convert.py image MODEL.pkl MODEL.img     saves an image, for a device's `load` or for `microhmm import`
    convert.py pickle MODEL.json MODEL.pkl   saves such JSON, or a model file of the tool, as a CategoricalHMM or
        [--approximate]                      a GaussianHMM; with the option, even if hmmlearn lacks a part of it

Unpickling runs code, so convert only pickles that you trust.
"""

import json
import pickle
import struct
import sys
import zlib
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


def to_image(model: Model) -> bytes:
    """As docs/image-format.md has it: a dense model with no ends."""
    initial, transition, emission = _single_precision(model).values()
    is_gaussian = isinstance(emission, dict)
    emitted = np.stack(list(emission.values()), axis=-1) if is_gaussian else np.array(emission)
    body = np.concatenate([initial, np.pad(transition, [(0, 0), (0, 1)]).ravel(), emitted.ravel()])
    image = b"uHMM" + struct.pack("<H2B2HI", 1, 1, is_gaussian, *emitted.shape[:2], 0) + body.astype("<f4").tobytes()
    return image + struct.pack("<I", zlib.crc32(image))


def from_json(text: str | bytes) -> Model:
    return _from_fields(_parsed(text))


def from_model_file(text: str | bytes, approximate: bool = False) -> Model | dict[str, Model]:
    """The model in a file of the tool, or for classes, each one's by its name."""
    file = _parsed(text)
    if file.get("version") != 1:
        raise ValueError(f"this script reads model files of version 1, not {file.get('version')}")
    match file.get("job"):
        case {"classes": {"hmms": hmms}}:
            names = file["format"]["labels"]
            return {name: _from_tool(hmm, [], approximate) for name, hmm in zip(names, hmms, strict=True)}
        case {"states": {"hmm": hmm, "least_duration": least}}:
            return _from_tool(hmm, [least], approximate)
        case {"labels": {"hmm": hmm, "least_durations": least}}:
            return _from_tool(hmm, least, approximate)
    raise ValueError("the file holds no model of states, labels or classes")


def _from_tool(hmm: dict[str, Any], least_durations: list[int], approximate: bool) -> Model:
    weight, gaussian, table = (hmm["emission"].get(name) for name in ["weight", "gaussian", "table"])
    parts = {
        "end probabilities": hmm.get("end") is not None,
        "a weight": weight != 1,
        "a table beside its Gaussians": bool(gaussian and table),
        "a least duration": any(least > 1 for least in least_durations),
    }
    if (lacking := [part for part, is_there in parts.items() if is_there]) and not approximate:
        raise ValueError(f"the model has {' and '.join(lacking)}, which hmmlearn lacks: --approximate leaves that out")
    moves = _dense(hmm["transitions"])
    # Without its end, a state that could only end stays where it is.
    moves += np.diag(moves.sum(axis=1) == 0)
    transition = (moves / moves.sum(axis=1, keepdims=True)).tolist()
    return _from_fields({"initial": hmm["initial"], "transition": transition, "emission": gaussian or table})


def _dense(transitions: dict[str, Any]) -> Array:
    if "dense" in transitions:
        return np.array(transitions["dense"], dtype=np.float64)
    lengths, moves, links = (np.array(transitions["chains"][name]) for name in ["lengths", "moves", "links"])
    matrix, ends, used = np.zeros((len(moves), len(moves))), np.cumsum(lengths), lengths > 0
    for state, distance in np.argwhere(moves):
        matrix[state, state + distance] = moves[state, distance]
    # A link leads from the last state of one chain to the first of another.
    matrix[np.ix_(ends[used] - 1, (ends - lengths)[used])] += links[np.ix_(used, used)]
    return matrix


def _parsed(text: str | bytes) -> dict[str, Any]:
    fields = json.loads(text, object_pairs_hook=_without_repeats)
    if not isinstance(fields, dict):
        raise TypeError(f"a model is a JSON object with the fields {FIELDS}")
    return fields


def _from_fields(fields: dict[str, Any]) -> Model:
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
            case ["image", source, target]:
                Path(target).write_bytes(to_image(pickle.loads(Path(source).read_bytes())))
            case ["pickle", source, target, *options] if options in ([], ["--approximate"]):
                text = Path(source).read_bytes()
                model = from_model_file(text, bool(options)) if "job" in _parsed(text) else from_json(text)
                Path(target).write_bytes(pickle.dumps(model))
            case _:
                sys.exit(__doc__)
    except (pickle.UnpicklingError, EOFError) as error:
        sys.exit(f"{source} is not a pickle: {error}")
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        sys.exit(f"{source} is not JSON: {error}")
    except KeyError as error:
        sys.exit(f"{source} lacks the field {error}")
    except (IndexError, OSError, TypeError, ValueError) as error:
        sys.exit(f"{source}: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
