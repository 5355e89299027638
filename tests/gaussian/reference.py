"""Prints the constants in reference.rs: ten iterations of hmmlearn's GaussianHMM, with its priors off."""

import numpy as np
from hmmlearn.hmm import GaussianHMM

LEVELS = [(0.0, 500.0), (2.0, 540.0), (3.0, 470.0)]


def readings(length: int) -> list[list[float]]:
    """The same as `readings` in reference.rs. Every value is exact as an f32."""
    word, state, rows = 1, 0, []

    def draw() -> int:
        nonlocal word
        word = (word * 1_664_525 + 1_013_904_223) % 2**32
        return word >> 24

    for _ in range(length):
        if draw() < 32:
            state = draw() % 3
        noise = [(draw() + draw() + draw() - 382) / 128 for _ in range(2)]
        rows.append([LEVELS[state][0] + noise[0], LEVELS[state][1] + 32 * noise[1]])
    return rows


def main() -> None:
    model = GaussianHMM(3, n_iter=10, tol=-np.inf, init_params="", min_covar=0, covars_prior=0, covars_weight=0)
    model.startprob_ = np.array([0.5, 0.25, 0.25])
    model.transmat_ = np.array([[0.5, 0.25, 0.25], [0.25, 0.5, 0.25], [0.25, 0.25, 0.5]])
    model.means_ = np.array([[-1.0, 480.0], [1.0, 560.0], [4.0, 500.0]])
    model.covars_ = np.array([[2.0, 50.0]] * 3) ** 2
    data, lengths = np.array(readings(2000)), [700, 900, 400]
    model.fit(data, lengths)
    deviations = np.sqrt(np.diagonal(model.covars_, axis1=1, axis2=2))
    print(f"const LN_LIKELIHOOD: f64 = {model.score(data, lengths):.4f};")
    print(f"const INITIAL: [f32; 3] = {model.startprob_.round(5).tolist()};")
    print(f"const TRANSITION: [[f32; 3]; 3] = {model.transmat_.round(5).tolist()};")
    print(f"const MEANS: Table = {model.means_.round(4).tolist()};")
    print(f"const DEVIATIONS: Table = {deviations.round(4).tolist()};")


if __name__ == "__main__":
    main()
