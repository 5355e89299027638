"""Models that are trained on real recordings, each with a stretch of other readings from its own recording."""

import csv
import logging
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hmmlearn.hmm import CategoricalHMM, GaussianHMM
from numpy.typing import NDArray
from terms import BENCHES, LENGTH, RECORDINGS

FOLDER = Path(os.environ.get("MICROHMM_DATA", BENCHES.parents[1] / "shared" / "data"))
# The library's default, which leaves the same tiny entries as training with it does.
FLOOR = 1e-10
WATTS = [5, 20, 60, 150, 300, 1000, 2000]

Array = NDArray[np.float32]


class Recorded(NamedTuple):
    """Gaussian emissions are pairs of a mean and a deviation."""

    initial: Array
    transition: Array
    emission: Array
    readings: Array | NDArray[np.uint8]


def rows(name: str) -> list[dict[str, str]]:
    with (FOLDER / name).open(newline="") as file:
        return list(csv.DictReader(file))


def floored(probabilities: Array, allowed: Array | float = 1) -> Array:
    return np.asarray(np.maximum(probabilities, FLOOR) * allowed, np.float32)


def washer(states: int, symbols: int) -> Recorded:
    log = [row for row in rows("washer.csv") if row["watts"]]
    readings = np.digitize([float(row["watts"]) for row in log], WATTS[: symbols - 1])
    known = sum(int(row["cycle"]) <= 12 for row in log)
    hmm = CategoricalHMM(states, n_features=symbols, n_iter=50, random_state=1).fit(readings[:known, None])
    groups = map(floored, [hmm.startprob_, hmm.transmat_, hmm.emissionprob_])
    return Recorded(next(groups), next(groups), next(groups), readings[known : known + LENGTH].astype(np.uint8))


def digit(states: int, symbols: int, reach: int, length: int) -> Recorded:
    eights = [row for row in rows("pendigits_chaincodes.csv") if row["digit"] == "8"]
    training, test = (
        [[int(code, 36) for code in row["symbols"]] for row in eights if (row["split"] == "train") == wanted]
        for wanted in (True, False)
    )
    allowed = (np.tri(states, k=reach) - np.tri(states, k=-1)).astype(np.float32)
    hmm = CategoricalHMM(states, n_features=symbols, n_iter=20, random_state=1, init_params="e")
    hmm.startprob_, hmm.transmat_ = np.eye(states)[0], allowed / allowed.sum(1, keepdims=True)
    hmm.fit(np.concatenate(training)[:, None], list(map(len, training)))
    readings = np.array(next(sample for sample in test if len(sample) == length), np.uint8)
    return Recorded(
        hmm.startprob_.astype(np.float32), floored(hmm.transmat_, allowed), floored(hmm.emissionprob_), readings
    )


def office(states: int, axes: int) -> Recorded:
    columns = ["light_lux", "co2_ppm", "temperature_c"][:axes]
    training, test = (
        np.array([[float(row[column]) for column in columns] for row in rows(f"occupancy_{part}.csv")])
        for part in ("train", "test1")
    )
    hmm = GaussianHMM(states, "diag", n_iter=20, random_state=1, covars_prior=100).fit(training)
    deviations = np.sqrt(np.diagonal(hmm.covars_, axis1=1, axis2=2))
    emission = np.stack([hmm.means_, deviations], axis=2).astype(np.float32)
    return Recorded(floored(hmm.startprob_), floored(hmm.transmat_), emission, test[:LENGTH].astype(np.float32))


@cache
def trained(name: str) -> Recorded:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    shape, reach, length, _ = RECORDINGS[name]
    return digit(*shape, reach, length) if reach else {"washer": washer, "office": office}[name](*shape)
