"""TwinSVC and BiDensityTwinSVC: a plane through each class, and the nearer plane wins."""

import warnings
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval

from svmbench.models.multiclass import OneAgainstOne, restored_on_failure
from svmbench.models.svc import POSITIVE, KernelSVC
from svmbench.models.training import TrainingRows, resolve_kernel
from svmbench.models.twin_planes import (
    choose_factors,
    class_densities,
    class_groups,
    log_distances,
    log_estimates,
    pair_decisions,
)
from svmbench.solvers.gram import DEFAULT_CACHE_MB, Gram
from svmbench.solvers.kernels import Expansion
from svmbench.solvers.lowrank import require_memory
from svmbench.solvers.optimality import measure_box
from svmbench.solvers.problem import Settings
from svmbench.solvers.twin import Group, Planes, feature_planes, join_others, kernel_planes

_AS_IN_KERNEL_SVC = ("C", "kernel", "gamma", "degree", "tol", "max_iter", "class_weight", "cache_size")


class TwinSVC(OneAgainstOne):
    """The regularised twin support vector machine. docs/methods/twin.md lists parameters and attributes."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **{name: KernelSVC._parameter_constraints[name] for name in _AS_IN_KERNEL_SVC},
        "nu": [POSITIVE],
        "coef0": [Interval(Real, 0, None, closed="left")],  # a negative one can make the problem non-convex
    }

    def __init__(
        self,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        *,
        nu: float = 0.01,
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-3,
        max_iter: int | None = None,
        class_weight: dict[Any, float] | str | None = None,
        cache_size: float = DEFAULT_CACHE_MB,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.nu = nu
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.cache_size = cache_size

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with restored_on_failure(self):
            rows = self._training_rows(X, y, sample_weight)
            self.kernel_ = resolve_kernel(self, rows)
            gram = Gram(self.kernel_, rows.X, self.cache_size)
            fit_planes = self._fit_linear if self.kernel == "linear" else self._fit_kernel
            self._describe_planes(rows, *fit_planes(gram, rows))
        if not self.converged_:
            warnings.warn(
                f"A twin plane stopped short of its tolerance, at a relative duality gap of {self.duality_gap_:.3g}. "
                "Scale the features, lower C, or raise nu or max_iter.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _groups(self, rows: TrainingRows) -> list[Group]:
        return class_groups(rows)

    def _solve(self, form: Callable[..., Any], rows: TrainingRows) -> tuple[list[Group], list[Planes], np.ndarray]:
        """The classes, each one's planes, and the coefficients of all as [basis function, plane]."""
        groups = self._groups(rows)
        solved = form(groups=groups, Cs=[float(self.C)], settings=Settings(float(self.tol), self.max_iter))
        planes = [planes for _, _, planes in solved]
        return groups, planes, np.vstack([own.coef for own in planes]).T

    def _fit_linear(self, gram: Gram, rows: TrainingRows) -> tuple[list[Group], list[Planes]]:
        features, basis, rank = rows.X, None, min(rows.X.shape)
        require_memory(gram, 4 * rank**2, "The twin SVM")
        if rank < rows.X.shape[1]:  # w lies in the span of the rows
            basis, triangle = np.linalg.qr(rows.X.T)
            features = triangle.T
        groups, planes, coef = self._solve(partial(feature_planes, features, ranks={self.nu: rank}), rows)
        self.coef_ = (coef if basis is None else basis @ coef).T
        return groups, planes

    def _fit_kernel(self, gram: Gram, rows: TrainingRows) -> tuple[list[Group], list[Planes]]:
        weight = max(self.C, 1) * rows.weights.max()
        factor = choose_factors(gram, [self.nu], weight, self.tol, np.bincount(rows.codes)).get(self.nu)
        if factor is None:
            groups, planes, coef = self._solve(partial(kernel_planes, gram, nus=[self.nu]), rows)
            self._expansion = Expansion.of(self.kernel_, rows.X, coef)
        else:
            F, pivots, _ = factor
            groups, planes, coef = self._solve(partial(feature_planes, F.T, ranks={self.nu: len(F)}), rows)
            self._expansion = Expansion.of(self.kernel_, rows.X[pivots], solve_triangular(F[:, pivots], coef))
        return groups, planes

    def _describe_planes(self, rows: TrainingRows, groups: list[Group], planes: list[Planes]) -> None:
        self.intercept_ = np.concatenate([own.bias for own in planes])
        self._norms = np.concatenate([own.norm for own in planes])
        self.n_iter_ = np.concatenate([own.duals.updates for own in planes])
        self.converged_ = all(own.duals.converged.all() for own in planes)
        supporting, gaps = np.zeros(len(rows.X), dtype=bool), []
        for own, (alphas, gradients, _, _) in enumerate(own.duals for own in planes):
            others = join_others(groups, own)
            supporting[others.rows] |= alphas.any(axis=0)
            for alpha, gradient in zip(alphas, gradients, strict=True):
                gaps.append(measure_box(others.densities, self.C * others.weights, alpha, gradient).gap)
        self.support_, self.duality_gap_ = rows.given(supporting), max(gaps)

    def _log_distances(self, X: np.ndarray) -> np.ndarray:
        """[row, class, opponent]."""
        values = X @ self.coef_.T if self.kernel_.name == "linear" else self._expansion(X)
        return log_distances(values + self.intercept_, self._norms).reshape(len(X), len(self.classes_), -1)

    def _pair_decisions(self, X: np.ndarray) -> np.ndarray:
        return pair_decisions(self._log_distances(X))


class BiDensityTwinSVC(TwinSVC):
    """The twin SVM of Peng and Xu: one density weights the training rows, and another the distances to the planes."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **TwinSVC._parameter_constraints,
        "train_density": ["boolean"],
        "predict_density": ["boolean"],
    }

    def __init__(
        self,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        *,
        nu: float = 0.01,
        train_density: bool = True,
        predict_density: bool = True,
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-3,
        max_iter: int | None = None,
        class_weight: dict[Any, float] | str | None = None,
        cache_size: float = DEFAULT_CACHE_MB,
    ) -> None:
        shared: dict[str, Any] = {"nu": nu, "degree": degree, "coef0": coef0, "tol": tol, "max_iter": max_iter}
        super().__init__(C, kernel, gamma, class_weight=class_weight, cache_size=cache_size, **shared)
        self.train_density = train_density
        self.predict_density = predict_density

    def _groups(self, rows: TrainingRows) -> list[Group]:
        densities = class_densities(rows) if self.train_density or self.predict_density else None
        self._densities = densities if self.predict_density else None
        return class_groups(rows, densities if self.train_density else None)

    def _log_distances(self, X: np.ndarray) -> np.ndarray:
        logs = super()._log_distances(X)
        return logs - log_estimates(self._densities, X) if self._densities else logs
