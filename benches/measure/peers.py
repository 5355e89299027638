"""Times hmmlearn and dynamax on the library's own cases, and checks that the results agree."""

import logging
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypedDict, TypeVar

import numpy as np
from hmmlearn.hmm import CategoricalHMM, GaussianHMM
from numpy.typing import ArrayLike

RUNS = 5
Result = TypeVar("Result")


class Case(TypedDict):
    """A line of `cargo bench -- --json`. A model is the arguments of its `new`."""

    name: str
    shape: list[int]
    sequences: list[list[Any]]
    model: list[ArrayLike]
    trained: list[ArrayLike]
    nanoseconds: list[float]
    nats: list[float]


def best_time(case: Case, job: Callable[[], Result]) -> tuple[float, Result]:
    """Nanoseconds of CPU time for a reading. The first run, which may compile, is not timed."""
    result, durations = job(), []
    for _ in range(RUNS):
        start = time.process_time_ns()
        job()
        durations.append(time.process_time_ns() - start)
    return min(durations) / sum(map(len, case["sequences"])), result


def agree(peer: str, case: Case, theirs: ArrayLike, ours: ArrayLike, rtol: float = 0, atol: float = 0) -> None:
    message = f"{peer} differs at {case['shape']}, {case['name']}"
    np.testing.assert_allclose(np.asarray(theirs), np.asarray(ours), rtol, atol, err_msg=message)


def hmmlearn(case: Case) -> list[float]:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    states, columns = case["shape"]
    is_gaussian = "Gaussian" in case["name"]
    data = np.reshape(case["sequences"], (-1, columns if is_gaussian else 1))
    lengths = [len(sequence) for sequence in case["sequences"]]
    initial, transition, *emissions = (np.array(group) for group in case["model"])
    settings = {"n_iter": 1, "implementation": "scaling", "init_params": ""}

    def model() -> CategoricalHMM | GaussianHMM:
        if is_gaussian:
            hmm = GaussianHMM(states, "diag", covars_prior=0, **settings)
            hmm.means_, hmm.covars_ = emissions[0], emissions[1] ** 2
        else:
            hmm = CategoricalHMM(states, n_features=columns, **settings)
            hmm.emissionprob_ = emissions[0]
        hmm.startprob_, hmm.transmat_ = initial, transition
        return hmm

    scoring, likelihood = best_time(case, lambda: model().score(data, lengths))
    training, trained = best_time(case, lambda: model().fit(data, lengths))
    decoding, (score, _) = best_time(case, lambda: model().decode(data, lengths))
    agree("hmmlearn", case, [likelihood, trained.monitor_.history[0], score], case["nats"], rtol=1e-5)
    learnt = [trained.startprob_, trained.transmat_]
    if is_gaussian:
        learnt += [trained.means_, np.sqrt(np.diagonal(trained.covars_, axis1=1, axis2=2))]
    else:
        learnt.append(trained.emissionprob_)
    for theirs, ours in zip(learnt, case["trained"], strict=True):
        agree("hmmlearn", case, theirs, ours, atol=1e-4)
    return [scoring, training, decoding]


def dynamax(case: Case) -> list[float]:
    # Loaded by name, so that the rest of the benchmark runs and type-checks without them.
    jax, inference = import_module("jax"), import_module("dynamax.hidden_markov_model")

    initial, transition, emission = (np.array(group, np.float32) for group in case["model"])
    evidence = np.log(emission.T)[np.array(case["sequences"])]
    is_batch = len(evidence) > 1
    inputs = jax.device_put((initial, transition, evidence if is_batch else evidence[0]))

    def timed(function: Callable[..., Any], *fields: str) -> tuple[float, list[Any]]:
        def wanted(*arguments: object) -> list[Any]:
            result = function(*arguments)
            return [getattr(result, field) for field in fields] or [result]

        compiled = jax.jit(jax.vmap(wanted, (None, None, 0)) if is_batch else wanted)
        return best_time(case, lambda: jax.block_until_ready(compiled(*inputs)))

    scoring, [likelihood] = timed(inference.hmm_filter, "marginal_loglik")
    training, [smoothed, moves, _] = timed(inference.hmm_smoother, "marginal_loglik", "trans_probs", "smoothed_probs")
    decoding, [path] = timed(inference.hmm_posterior_mode)

    paths = np.reshape(path, evidence.shape[:2])
    terms = [np.log(initial[paths[:, 0]]), np.log(transition[paths[:, :-1], paths[:, 1:]])]
    terms.append(np.take_along_axis(evidence, paths[..., None], 2))
    score = sum(np.sum(term, dtype=float) for term in terms)
    # dynamax adds logarithms in plain f32, which drifts on the long sequence.
    agree("dynamax", case, [np.sum(likelihood), np.sum(smoothed), score], case["nats"], rtol=2e-3)
    counts = np.reshape(moves, (-1, *transition.shape)).sum(0)
    agree("dynamax", case, counts / counts.sum(1, keepdims=True), case["trained"][1], atol=1e-3)
    return [scoring, training, decoding]
