"""The two layouts in which the kernel loops take their rows: `Points` one at a time, and panels eight at a time."""

from typing import NamedTuple

import numpy as np

from svmbench.jit import jit
from svmbench.solvers.simd import LANES, aligned

_SPARSE = 0.5  # the largest share of non-zero features at which skipping the others pays


class Points(NamedTuple):
    X: np.ndarray
    half_squares: np.ndarray  # |x|²/2
    counts: np.ndarray  # of a sparse row's non-zero features; for another row, of all features
    features: np.ndarray  # [row, k]: a sparse row's non-zero features, and after them one that is zero, over and over


@jit
def to_points(X: np.ndarray) -> Points:
    n, width = X.shape
    most = int(_SPARSE * width)
    points = Points(X, np.empty(n), np.empty(n, np.int64), np.empty((n, most + 1), np.uint32))  # at least one zero
    _describe(points, most)
    return points


@jit(_nrt=False)
def _describe(points: Points, most: int) -> None:
    for row in range(len(points.X)):
        x, listed, count = points.X[row], points.features[row], 0
        for feature in range(len(x)):
            count += x[feature] != 0
        points.half_squares[row], points.counts[row] = _half_square(x), count if count <= most else len(x)
        if count <= most:
            k, zero = np.uint64(0), 0
            for feature in range(len(x)):
                listed[k] = feature
                k += np.uint64(x[feature] != 0)
            while x[zero] != 0:
                zero += 1
            for rest in range(k, np.uint64(len(listed))):
                listed[rest] = zero


@jit(_nrt=False, forceinline=True, fastmath={"reassoc", "contract"})
def _half_square(x: np.ndarray) -> float:
    square = 0.0
    for feature in range(len(x)):
        square += x[feature] * x[feature]
    return square / 2


@jit
def to_panels(X: np.ndarray) -> np.ndarray:
    """X as [panel, feature, lane], with |x|²/2 as a last feature. The last row fills the spare lanes."""
    count, features = (len(X) + LANES - 1) // LANES, X.shape[1] + 1
    panels = aligned(count * features, LANES).reshape(count, features, LANES)
    _transpose(X, panels)
    return panels


@jit(_nrt=False)
def _transpose(X: np.ndarray, panels: np.ndarray) -> None:
    for panel in range(len(panels)):
        for lane in range(LANES):
            x = X[min(panel * LANES + lane, len(X) - 1)]
            for feature in range(len(x)):
                panels[panel, feature, lane] = x[feature]
            panels[panel, len(x), lane] = _half_square(x)


@jit
def take_rows(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    taken = np.empty((len(rows), X.shape[1]))
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for feature in range(X.shape[1]):
            taken[i, feature] = X[row, feature]
    return taken
