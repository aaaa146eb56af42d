"""KernelSVC: the soft-margin SVM, by any solver of its dual."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from svmbench.models.multiclass import OneAgainstOne, class_pairs, restored_on_failure
from svmbench.models.training import TrainingRows, resolve_kernel
from svmbench.solvers.gram import DEFAULT_CACHE_MB, Gram
from svmbench.solvers.kernels import KERNELS, Expansion
from svmbench.solvers.optimality import Optimality, measure
from svmbench.solvers.problem import Problem, Settings, Solution
from svmbench.solvers.scratch import Scratch
from svmbench.solvers.table import SOLVERS, get_solver
from svmbench.solvers.threads import thread_map

POSITIVE = Interval(Real, 0, None, closed="neither")
_ROWS_PER_THREAD = 256  # fewer are predicted sooner than a thread starts


class PairFit(NamedTuple):
    members: np.ndarray  # positions in the training rows of the problem that `solution` solves
    y: np.ndarray
    solution: Solution


class KernelSVC(OneAgainstOne):
    """A support vector classifier with a choice of solver. docs/estimators.md lists parameters and attributes."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "C": [POSITIVE],
        "kernel": [StrOptions(set(KERNELS))],
        "gamma": [StrOptions({"scale", "auto"}), POSITIVE],
        "degree": [Interval(Integral, 1, None, closed="left")],
        "coef0": [Interval(Real, None, None, closed="neither")],
        "solver": [StrOptions(set(SOLVERS))],
        "step": [POSITIVE],
        "conjugate": ["boolean"],
        "tol": [POSITIVE],
        "max_iter": [Interval(Integral, 1, None, closed="left"), None],
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "cache_size": [POSITIVE],
        "n_jobs": [Integral, None],
    }

    def __init__(
        self,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        *,
        degree: int = 3,
        coef0: float = 0.0,
        solver: str = "auto",
        step: float = 0.5,
        conjugate: bool = False,
        tol: float = 1e-3,
        max_iter: int | None = None,
        class_weight: dict[Any, float] | str | None = None,
        cache_size: float = DEFAULT_CACHE_MB,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.solver = solver
        self.step = step
        self.conjugate = conjugate
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.cache_size = cache_size
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with restored_on_failure(self):
            return self._fit_rows(self._training_rows(X, y, sample_weight))

    def _fit_rows(self, rows: TrainingRows) -> Self:
        self._rows = rows
        self.kernel_ = resolve_kernel(self, rows)
        self._upper = self.C * rows.weights
        self._fits = self._fit_pairs()
        self._optimality: list[Optimality] = []
        self._describe_fits()
        if not self.converged_:
            warnings.warn(
                f"Solver '{self.solver}' stopped short of its tolerance, at a relative duality gap of "
                f"{self.duality_gap_:.3g}. Scale the features, lower C or raise max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self

    def _fit_pairs(self) -> list[PairFit]:
        """Threads take a pair each; with a single pair, they go to its solver."""
        pairs, threads = class_pairs(len(self.classes_)), effective_n_jobs(self.n_jobs or 1)
        at_once = min(threads, len(pairs))
        settings = Settings(
            float(self.tol), self.max_iter, float(self.step), self.conjugate, threads // at_once, Scratch()
        )

        def fit_pair(pair: tuple[int, int]) -> PairFit:
            members, y = self._rows.pair(*pair)
            return self._fit_pair(self._problem(members, y), settings, members)

        with thread_map(at_once) as mapper:
            return list(mapper(fit_pair, pairs))

    def _problem(self, members: np.ndarray, y: np.ndarray) -> Problem:
        return Problem(Gram(self.kernel_, self._rows.X.take(members, axis=0), self.cache_size), y, self._upper[members])

    def _fit_pair(self, problem: Problem, settings: Settings, members: np.ndarray) -> PairFit:
        """Solve one pair's dual. A subclass may solve, and return, a part of it."""
        return PairFit(members, problem.y, get_solver(self.solver)(problem, settings))

    def _describe_fits(self) -> None:
        solutions = [fit.solution for fit in self._fits]
        self.intercept_ = np.array([solution.bias for solution in solutions])
        self.n_iter_ = np.array([solution.iterations for solution in solutions])
        self.converged_ = all(solution.converged for solution in solutions)
        self.history_ = [solution.history for solution in solutions]
        weights = np.concatenate([fit.solution.alpha * fit.y for fit in self._fits])
        used = np.flatnonzero(weights)
        members = np.concatenate([fit.members for fit in self._fits])[used]
        pairs = np.repeat(np.arange(len(solutions)), [len(fit.y) for fit in self._fits])[used]
        self._expansion = Expansion.of_entries(
            self.kernel_, self._rows.X, members, pairs, weights[used], len(solutions)
        )
        self.support_ = self._rows.given(members)

    @property
    def support_vectors_(self) -> np.ndarray:
        return self._rows.X[self._rows.merged_into[self.support_]]

    @property
    def n_support_(self) -> np.ndarray:
        return np.bincount(self._rows.codes[self._rows.merged_into[self.support_]], minlength=len(self.classes_))

    @property
    def dual_coef_(self) -> np.ndarray:
        """α·y as [pair, support vector]. Copies of a row share its multiplier by weight."""
        merged = np.zeros((len(self._fits), len(self._rows.X)))
        for pair, fit in enumerate(self._fits):
            merged[pair, fit.members] = fit.solution.alpha * fit.y
        return merged[:, self._rows.merged_into[self.support_]] * self._rows.shares[self.support_]

    @property
    def optimality_(self) -> list[Optimality]:
        """The yardstick's reading of each pair, taken on first use."""
        check_is_fitted(self)
        if not self._optimality:
            self._optimality[:] = [self._measure(fit) for fit in self._fits]
        return self._optimality

    def _measure(self, fit: PairFit) -> Optimality:
        problem = self._problem(fit.members, fit.y)
        return measure(problem, fit.solution.alpha, fit.solution.kernel_offset)

    @property
    def duality_gap_(self) -> float:
        return max(reading.gap for reading in self.optimality_)

    def _pair_decisions(self, X: np.ndarray) -> np.ndarray:
        threads = min(effective_n_jobs(self.n_jobs or 1), 1 + len(X) // _ROWS_PER_THREAD)
        if threads == 1:
            return self._expansion(X) + self.intercept_
        with thread_map(threads) as mapper:
            return np.concatenate(list(mapper(self._expansion, np.array_split(X, threads)))) + self.intercept_
