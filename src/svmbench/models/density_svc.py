"""DensitySVC: an SVM that starts from the rows that the density filter calls border."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from svmbench.models.density import RULES, kept_rows, row_kinds
from svmbench.models.multiclass import restored_on_failure
from svmbench.models.svc import KernelSVC, PairFit
from svmbench.models.training import TrainingRows, class_weights
from svmbench.solvers.gram import DEFAULT_CACHE_MB
from svmbench.solvers.problem import Problem, Settings, Solution
from svmbench.solvers.table import get_solver


class DensitySVC(KernelSVC):
    """The density-filtered SVM, over any solver. docs/methods/density-filter.md lists parameters and attributes.

    With `certify=False` it solves on the border rows alone, as published. By default it then re-admits the dropped
    rows that lie inside the margin until there is none, which gives the optimum of the unfiltered SVM.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **KernelSVC._parameter_constraints,
        "rule": [StrOptions(set(RULES))],
        "min_points": [Interval(Integral, 1, None, closed="left")],
        "quantile": [Interval(Real, 0, 1, closed="both")],
        "certify": ["boolean"],
    }

    def __init__(
        self,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        *,
        rule: str = "all",
        min_points: int = 5,
        quantile: float = 0.5,
        certify: bool = True,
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
        solving: dict[str, Any] = {"solver": solver, "step": step, "conjugate": conjugate, "tol": tol}
        limits: dict[str, Any] = {"max_iter": max_iter, "cache_size": cache_size, "n_jobs": n_jobs}
        super().__init__(C, kernel, gamma, degree=degree, coef0=coef0, class_weight=class_weight, **solving, **limits)
        self.rule = rule
        self.min_points = min_points
        self.quantile = quantile
        self.certify = certify

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with restored_on_failure(self):
            rows = self._training_rows(X, y, sample_weight)
            self._filtered, whole_classes = kept_rows(self._row_kinds(rows), rows.codes)
            self._solved_on = self._filtered.copy()
            if self.class_weight == "balanced" and not self.certify:  # the rows to balance are those that are solved on
                codes, weights = rows.codes[self._filtered], rows.sample_weights[self._filtered]
                by_class = class_weights("balanced", self.classes_, codes, weights)
                rows = rows._replace(weights=rows.sample_weights * by_class[rows.codes])
            self._fit_rows(rows)
            self.whole_classes_ = self.classes_[whole_classes]
            self.kept_ = np.isin(np.arange(len(rows.merged_into)), rows.given(self._solved_on))
        return self

    def _row_kinds(self, rows: TrainingRows) -> np.ndarray:
        """A row of weight three counts as three rows. Past `min_points`, more copies change nothing."""
        copies = np.clip(np.rint(rows.sample_weights), 1, self.min_points + 1).astype(np.int64)
        setting = {"rule": self.rule, "min_points": self.min_points, "quantile": self.quantile}
        kinds = row_kinds(np.repeat(rows.X, copies, axis=0), np.repeat(rows.codes, copies), [setting])
        return kinds[0, np.cumsum(copies) - 1]

    def _fit_pair(self, problem: Problem, settings: Settings, members: np.ndarray) -> PairFit:
        kept = self._filtered[members]
        if not self.certify:
            return super()._fit_pair(problem.subset(np.flatnonzero(kept)), settings, members[kept])
        gram, y, _ = problem
        alpha, rounds = np.zeros(len(y)), list[Solution]()
        while True:
            start = alpha[kept] if rounds else None
            rounds.append(get_solver(self.solver)(problem.subset(np.flatnonzero(kept)), settings, start))
            alpha[kept], dropped = rounds[-1].alpha, np.flatnonzero(~kept)
            margins = y[dropped] * (gram.kernel.dot(gram.X[dropped], gram.X, alpha * y) + rounds[-1].bias)
            if not np.any(margins < 1):
                break
            kept[dropped[margins < 1]] = True
        self._solved_on[members[kept]] = True
        iterations = sum(solution.iterations for solution in rounds)
        return PairFit(members, y, rounds[-1]._replace(alpha=alpha, iterations=iterations, history=_joined(rounds)))


def _joined(rounds: list[Solution]) -> dict[str, np.ndarray] | None:
    """The rounds' histories end to end, on one clock."""
    histories = [solution.history for solution in rounds if solution.history]
    if not histories:
        return None
    joined = {name: np.concatenate([history[name] for history in histories]) for name in histories[0]}
    joined["seconds"] = np.cumsum(np.concatenate([np.diff(history["seconds"], prepend=0) for history in histories]))
    return joined
