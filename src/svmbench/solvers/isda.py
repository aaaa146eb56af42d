"""The iterative single data algorithm (Kecman, Huang and Vogt, 2005).

    maximise Σα − ½ α'Qα   subject to   0 ≤ α ≤ C,      Q_ij = y_i y_j (K_ij + t),      bias = t y'α

The offset t takes the place of the equality constraint, so one multiplier can move at a time: that of the row which
violates the KKT conditions most. `Ascent` does so for any concave quadratic on a box, the twin SVMs' duals included.
"""

import numpy as np

from svmbench.jit import jit
from svmbench.solvers.gram import Gram
from svmbench.solvers.kernel_loops import fill_rows
from svmbench.solvers.points import to_panels, to_points
from svmbench.solvers.problem import Problem, Settings, Solution
from svmbench.solvers.simd import LANES, large_aligned, largest, load, maximum, spread, store, tag_of, tagged

OFFSET = 0.1
_ROWS_PER_MISS = 16  # the next worst violators will be wanted soon
_ALL_ROWS_AT_ONCE = 1024  # up to this size, computing all of K is quicker than fetching rows
_RESIDUAL, _COEF, _LOW, _HIGH, _MAY_RISE, _MAY_FALL = range(6)


def solve(problem: Problem, settings: Settings, start: np.ndarray | None = None) -> Solution:
    gram, y, upper = problem
    ascent = Ascent(y, np.minimum(y * upper, 0), np.maximum(y * upper, 0))
    if start is not None:
        ascent.coef[:] = start * y
        ascent.residual -= gram.dot(ascent.coef) + OFFSET * ascent.coef.sum()
    cache = _RowCache(gram)
    if len(y) <= min(_ALL_ROWS_AT_ONCE, len(cache.rows)):
        cache.fetch(np.arange(len(y)))
    budget = settings.max_iter or max(10**6, 100 * len(y))
    while (
        wanted := ascent.run(cache.rows, cache.slots, OFFSET, settings.tol, budget)
    ) >= 0 and ascent.updates < budget:
        violations = np.where(cache.slots < 0, ascent.violations(), 0)
        violations[wanted] = np.inf
        count = min(_ROWS_PER_MISS, len(cache.rows), int(np.count_nonzero(violations)))
        cache.fetch(np.argpartition(violations, -count)[-count:])
    bias = OFFSET * float(ascent.coef.sum())
    return Solution(np.abs(ascent.coef), bias, ascent.updates, wanted < 0, kernel_offset=OFFSET)


class Ascent:
    """Maximise linear'c − ½ c'(M + offset)c over low ≤ c ≤ high, from c = 0. `residual` is the gradient."""

    def __init__(self, linear: np.ndarray, low: np.ndarray | float, high: np.ndarray) -> None:
        self._state = np.zeros((_MAY_FALL + 1, len(linear) + -len(linear) % LANES))
        self.residual, self.coef, self.low, self.high = self._state[:_MAY_RISE, : len(linear)]
        self.residual[:], self.low[:], self.high[:] = linear, low, high
        self.updates = 0

    def run(self, rows: np.ndarray, slots: np.ndarray, offset: float, tol: float, budget: int) -> int:
        """Update until no violation exceeds `tol`, and return -1; or return the row that is due next.

        Row i of M is rows[slots[i]], padded to whole lanes. The run stops at a negative slot, or when `updates`
        reaches the budget.
        """
        wanted, self.updates = _update_worst(rows, slots, offset, self._state, tol, self.updates, budget)
        return wanted

    def violations(self) -> np.ndarray:
        return np.maximum(self.residual * (self.coef < self.high), -self.residual * (self.coef > self.low))


class _RowCache:
    """As many rows of K as the budget holds. The oldest make way."""

    def __init__(self, gram: Gram) -> None:
        capacity = int(np.clip(gram.cache_size * 2**20 / (8 * len(gram)), 1, len(gram)))
        self._formula, self._points, self._panels = gram.kernel.formula, to_points(gram.X), to_panels(gram.X)
        self.rows, self.slots = large_aligned(capacity, len(gram)), np.full(len(gram), -1)
        self._owners, self._fetched = np.full(capacity, -1), 0

    def fetch(self, indices: np.ndarray) -> None:
        targets = (self._fetched + np.arange(len(indices))) % len(self.rows)
        evicted = self._owners[targets]
        self.slots[evicted[evicted >= 0]] = -1
        self.slots[indices], self._owners[targets] = targets, indices
        self._fetched += len(indices)
        fill_rows(self._formula, self._points, indices, self._panels, self.rows, targets, np.False_)


@jit
def _update_worst(
    rows: np.ndarray, slots: np.ndarray, offset: float, state: np.ndarray, tol: float, updates: int, budget: int
) -> tuple[int, int]:
    residual, coef, low, high = state[_RESIDUAL], state[_COEF], state[_LOW], state[_HIGH]
    may_rise, may_fall = state[_MAY_RISE], state[_MAY_FALL]
    for i in range(len(coef)):
        may_rise[i], may_fall[i] = 1.0 * (coef[i] < high[i]), -1.0 * (coef[i] > low[i])
    row, move = coef, 0.0  # the first pass only looks for the worst row
    while True:
        worst = spread(0.0)
        for j in range(0, len(coef), LANES):
            r = load(residual, j) - (load(row, j) + offset) * move
            store(residual, j, r)
            worst = maximum(worst, tagged(maximum(r * load(may_rise, j), r * load(may_fall, j)), j))
        if largest(worst) <= tol:
            return -1, updates
        i = tag_of(largest(worst))
        if slots[i] < 0 or updates == budget:
            return i, updates
        row = rows[slots[i]]
        moved = min(max(coef[i] + residual[i] / max(row[i] + offset, 1e-12), low[i]), high[i])
        move, coef[i] = moved - coef[i], moved
        may_rise[i], may_fall[i] = 1.0 * (moved < high[i]), -1.0 * (moved > low[i])
        updates += 1
