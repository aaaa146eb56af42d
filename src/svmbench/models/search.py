"""Cross-validation over a grid of C and kernels. All folds and all C of a pair of classes share one kernel matrix."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from svmbench.models.multiclass import class_pairs, rows_at_once, vote
from svmbench.models.svc import KernelSVC
from svmbench.models.training import TrainingRows, class_weights, merge_rows
from svmbench.solvers.gram import DEFAULT_CACHE_MB, Gram
from svmbench.solvers.kernels import Kernel, squared_distances
from svmbench.solvers.path import Duals, Paths, solve_paths
from svmbench.solvers.problem import Settings
from svmbench.solvers.scratch import Scratch
from svmbench.solvers.smo import THREADED_ROWS
from svmbench.solvers.threads import thread_map

C_GRID = tuple(2.0**power for power in range(-5, 16, 2))
GAMMA_GRID = tuple(2.0**power for power in range(-15, 4, 2))

Splits = Sequence[tuple[np.ndarray, np.ndarray]]
Combine = Callable[[np.ndarray, int], np.ndarray]  # `vote` or `class_scores`


class Outcome(NamedTuple):
    """What one kernel gave."""

    outputs: list[np.ndarray]  # per split: the combined decisions as [C, test row, …]
    converged: np.ndarray  # [split, C]


class Search:
    """The splits of one table, as weights on its distinct rows: a row that a split does not train on weighs nothing."""

    def __init__(
        self, X: np.ndarray, y: np.ndarray, splits: Splits, class_weight: Any, sample_weight: np.ndarray | None = None
    ) -> None:
        self.classes, codes = np.unique(y, return_inverse=True)
        self._rows = _by_split(merge_rows(X, codes, np.ones(len(X)), np.ones(len(self.classes))), splits)
        self._tests = [np.unique(self._rows.merged_into[test], return_inverse=True) for _, test in splits]
        given = np.ones(len(X)) if sample_weight is None else sample_weight
        self._duals = self._pose(np.array([self._weigh(train, given, class_weight) for train, _ in splits]))

    def _weigh(self, train: np.ndarray, given: np.ndarray, class_weight: Any) -> np.ndarray:
        weights = np.bincount(self._rows.merged_into[train], given[train], len(self._rows.X))
        return weights * class_weights(class_weight, self.classes, self._rows.codes, weights)[self._rows.codes]

    def _pose(self, weights: np.ndarray) -> Duals:
        """A dual for each pair of classes, on the rows that some split trains on."""
        used = weights.sum(axis=0) > 0
        used[np.searchsorted(self._rows.codes, np.arange(len(self.classes)))] = True  # so that none is empty
        pairs = [self._rows.pair(*pair) for pair in class_pairs(len(self.classes))]
        edges = np.cumsum([0] + [used[members].sum() for members, _ in pairs])
        rows, y = (np.concatenate(column) for column in zip(*pairs, strict=True))
        return Duals(edges, rows[used[rows]], y[used[rows]], weights.take(rows[used[rows]], axis=1))

    def run(
        self,
        kernels: Sequence[Kernel],
        Cs: Sequence[float],
        combine: Combine,
        settings: Settings,
        cache_size: float = DEFAULT_CACHE_MB,
    ) -> list[Outcome | None]:
        """An outcome for each kernel, or None where it overflows. Cs must rise."""
        X, table = self._rows.X, None
        if _table_pays(kernels, X, cache_size):
            X, table = np.arange(len(X), dtype=float)[:, None], squared_distances(X)
            cache_size -= table.nbytes / 2**20
        settings = settings._replace(scratch=Scratch())

        def try_kernel(kernel: Kernel) -> Outcome | None:
            if not kernel.stays_finite(X):
                return None
            kernel = kernel._replace(table=table)
            paths = solve_paths(kernel, X, self._duals, np.array(Cs, dtype=float), settings, cache_size)
            outputs = [self._test(kernel, X, paths, split, combine) for split in range(len(self._tests))]
            return Outcome(outputs, np.asarray(paths.converged.all(axis=1)))

        # The largest gammas take longest, so they start first.
        with thread_map(settings.threads) as mapper:
            return list(mapper(try_kernel, kernels[::-1]))[::-1]

    def _test(self, kernel: Kernel, X: np.ndarray, paths: Paths, split: int, combine: Combine) -> np.ndarray:
        (rows, copies), decide = self._tests[split], paths.predictor(kernel, X, split)
        size = rows_at_once(paths.biases[split].size)
        blocks = [self._combine(decide(rows[i : i + size]), combine) for i in range(0, max(1, len(rows)), size)]
        return np.concatenate(blocks, axis=1).take(copies, axis=1)

    def _combine(self, decisions: np.ndarray, combine: Combine) -> np.ndarray:
        """[pair, C, row] to [C, row, …]."""
        combined = combine(decisions.reshape(len(decisions), -1).T, len(self.classes))
        return combined.reshape(*decisions.shape[1:], *combined.shape[1:])


def _by_split(rows: TrainingRows, splits: Splits) -> TrainingRows:
    """Within each class, bring a split's test rows together: a table of distances is read quickest in runs."""
    tested_in = np.full(len(rows.X), -1)
    for split, (_, test) in enumerate(splits):
        tested_in[rows.merged_into[test]] = split
    return rows.reordered(np.lexsort((tested_in, rows.codes)))


def _table_pays(kernels: Sequence[Kernel], X: np.ndarray, cache_size: float) -> bool:
    """Whether to compute distances once for all gammas. On few features, that is no quicker than looking them up."""
    return (
        len(kernels) > 1 and kernels[0].name == "rbf" and X.shape[1] > 24 and Gram(kernels[0], X, cache_size / 2).fits
    )


def grid_predictions(
    X: np.ndarray,
    y: np.ndarray,
    splits: Splits,
    class_weight: Any,
    Cs: Sequence[float] = C_GRID,
    gammas: Sequence[float] = GAMMA_GRID,
    n_jobs: int = 1,
) -> np.ndarray:
    """RBF SVMs' out-of-fold predictions as [C, gamma, row], and −1 for rows that no split tests. Cs must rise."""
    if np.all(y == y[0]):
        return np.full((len(Cs), len(gammas), len(y)), y[0])
    search = Search(X, y, splits, class_weight)
    outcomes = search.run([Kernel("rbf", gamma) for gamma in gammas], Cs, vote, Settings(threads=n_jobs))
    predictions = np.full((len(Cs), len(gammas), len(y)), -1)
    tested = np.concatenate([test for _, test in splits])
    for column, outcome in enumerate(outcomes):
        if outcome:
            predictions[:, column, tested] = search.classes[np.concatenate(outcome.outputs, axis=1)]
    return predictions


def search_svc(
    X: np.ndarray, y: np.ndarray, splits: Splits, class_weight: Any, n_jobs: int = 1
) -> tuple[list[dict[str, float]], np.ndarray]:
    """The standard grid in order of preference, and its predictions as [candidate, row]."""
    candidates = [{"C": C, "gamma": gamma} for C in C_GRID for gamma in GAMMA_GRID]
    return candidates, grid_predictions(X, y, splits, class_weight, n_jobs=n_jobs).reshape(len(candidates), -1)


def warm_up() -> None:
    """Load or compile all of the fast path, so that no later call is timed with that."""
    X, rows = np.linspace(0, 1, 12).reshape(-1, 2), np.arange(6)
    Search(X, rows % 3, [(rows, rows)], None).run([Kernel()], [1.0], vote, Settings())
    for line in X, np.arange(THREADED_ROWS)[:, None]:
        KernelSVC().fit(line, line[:, 0] > line[:, 0].mean()).predict(line)
