"""Derives a formula for the size of a type from its `size_of` at many shapes."""

import numpy as np
from everything import Shape

# The powers of N, M and K in each term.
TERMS = {
    "N³": (3, 0, 0),
    "N²M": (2, 1, 0),
    "N²": (2, 0, 0),
    "NM": (1, 1, 0),
    "NK": (1, 0, 1),
    "MK": (0, 1, 1),
    "N": (1, 0, 0),
    "M": (0, 1, 0),
    "K": (0, 0, 1),
    "": (0, 0, 0),
}


def formula(name: str, sizes: dict[Shape, int]) -> tuple[str, int]:
    """A formula that is exact at multiples of 8, and the most that a size exceeds it by elsewhere."""
    shapes, actual = np.array(list(sizes)), np.array(list(sizes.values()))
    terms = (shapes[:, None, :] ** np.array(list(TERMS.values()))).prod(axis=2)
    is_round = (shapes % 8 == 0).all(axis=1)
    coefficients = np.linalg.lstsq(terms[is_round], actual[is_round], rcond=None)[0].round(3)
    excess = actual - terms @ coefficients
    if excess[is_round].any():
        raise SystemExit(f"the size of {name} fits no formula in {', '.join(TERMS)}1")
    written = [term if c == 1 and term else f"{c:g}{term}" for c, term in zip(coefficients, TERMS, strict=True) if c]
    return " + ".join(written), int(np.ceil(excess.max()))
