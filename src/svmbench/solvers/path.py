"""Duals for several folds and rising values of C, each solved from the last on one shared kernel matrix."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from svmbench.jit import jit
from svmbench.solvers.dual import COEF, HIGH, LOW, RESIDUAL, bias, census, cold_state, has_converged
from svmbench.solvers.expansion import collect_terms, expand
from svmbench.solvers.kernel_loops import Formula
from svmbench.solvers.kernels import Kernel
from svmbench.solvers.newton import Factor, factor_capacity, new_factor
from svmbench.solvers.points import take_rows
from svmbench.solvers.problem import Settings
from svmbench.solvers.rounds import run_rounds, step_budget
from svmbench.solvers.row_cache import cache_memory, new_cache
from svmbench.solvers.scratch import Scratch

_LONGEST_LEAP = 1e3  # a start that is further off would leave its round-off in the residuals


class Duals(NamedTuple):
    """Two-class problems laid end to end. An entry is one row in one problem."""

    edges: np.ndarray  # problem p has the entries edges[p] to edges[p + 1]
    rows: np.ndarray  # by entry
    y: np.ndarray  # by entry
    weights: np.ndarray  # [fold, entry]: upper = C · weight

    @property
    def largest(self) -> int:
        return int(np.diff(self.edges).max())


class Paths(NamedTuple):
    """The solutions. Each is a multiple of the one before plus a few moves: β[c] = scale · β[c − 1] + moves.

    A move's function is problem · len(Cs) + c.
    """

    counts: np.ndarray  # of each fold's moves
    rows: np.ndarray  # [fold, move]
    functions: np.ndarray  # [fold, move]
    moves: np.ndarray  # [fold, move]
    scales: np.ndarray  # [fold, problem, C]
    biases: np.ndarray  # [fold, problem, C]
    converged: np.ndarray  # [fold, problem, C]
    decisions: np.ndarray  # f as [fold, C, row], in place of the moves if one problem has all the rows

    def predictor(self, kernel: Kernel, X: np.ndarray, fold: int) -> Callable[[np.ndarray], np.ndarray]:
        """A function from the positions of some rows of X to the fold's f on them, as [problem, C, row]."""
        if self.decisions.size:
            return lambda rows: self.decisions[fold].take(rows, axis=1)[None]
        entries = (array[fold, : self.counts[fold]] for array in (self.rows, self.functions, self.moves))
        terms, scales, biases = collect_terms(X, *entries), self.scales[fold], self.biases[fold]
        return lambda rows: _add_up(expand(kernel.formula, terms, scales.size, X[rows]), scales, biases, len(rows))


def solve_paths(
    kernel: Kernel, X: np.ndarray, duals: Duals, Cs: np.ndarray, settings: Settings, cache_size: float
) -> Paths:
    """Solve every problem for every fold and every C. Cs must rise. The result is good until the scratch is reused."""
    scratch, n = settings.scratch or Scratch(), duals.largest
    paths, diagonal = _empty_paths(duals, len(Cs), len(X), scratch), kernel.diagonal(X)[duals.rows]
    memory, factor = cache_memory(n, cache_size, scratch), new_factor(n, factor_capacity(cache_size), scratch)
    _fill_paths(paths, kernel.formula, X, diagonal, duals, Cs, memory, factor, settings.tol, step_budget(settings, n))
    return paths


def _empty_paths(duals: Duals, n_Cs: int, n_rows: int, scratch: Scratch) -> Paths:
    folds, problems = len(duals.weights), len(duals.edges) - 1
    has_all_rows = problems == 1 and len(duals.y) == n_rows
    room, shape = 0 if has_all_rows else n_Cs * len(duals.y), (folds, problems, n_Cs)
    rows, functions = scratch.take("indices", folds * room).view(np.int32).reshape(2, folds, room)
    moves = scratch.take("moves", folds * room).reshape(folds, room)
    by_solution = np.empty(shape), np.empty(shape), np.empty(shape, bool)
    decisions = np.empty((folds, n_Cs, n_rows if has_all_rows else 0))
    return Paths(np.zeros(folds, int), rows, functions, moves, *by_solution, decisions)


@jit
def _fill_paths(
    paths: Paths,
    formula: Formula,
    X: np.ndarray,
    diagonal: np.ndarray,
    duals: Duals,
    Cs: np.ndarray,
    memory: np.ndarray,
    factor: Factor,
    tol: float,
    budget: int,
) -> None:
    for problem in range(len(duals.edges) - 1):
        begin, end = duals.edges[problem], duals.edges[problem + 1]
        rows, y = duals.rows[begin:end], duals.y[begin:end]
        cache, start = new_cache(formula, take_rows(X, rows), memory, np.bool_(True)), np.empty(len(y))
        for fold in range(len(duals.weights)):
            state = cold_state(y, duals.weights[fold, begin:end], diagonal[begin:end])
            factor.size[0] = 0
            for c in range(len(Cs)):
                paths.scales[fold, problem, c] = _rescale(state, y, Cs[c] / Cs[c - 1] if c else Cs[0], start)
                steps = run_rounds(cache, state, factor, tol, budget)
                paths.biases[fold, problem, c] = level = bias(state)
                paths.converged[fold, problem, c] = has_converged(state, tol)
                for k in range(paths.decisions.shape[2]):
                    paths.decisions[fold, c, k] = y[k] - state[RESIDUAL, k] + level
                if steps and paths.moves.size:
                    _record_moves(paths, fold, problem * len(Cs) + c, rows, start, state)


@jit(_nrt=False)
def _record_moves(
    paths: Paths, fold: int, function: int, rows: np.ndarray, start: np.ndarray, state: np.ndarray
) -> None:
    count, end = np.uint64(paths.counts[fold]), state[COEF]
    for k in range(len(rows)):  # without a branch: the next move overwrites one of zero
        paths.rows[fold, count], paths.functions[fold, count] = rows[k], function
        paths.moves[fold, count] = end[k] - start[k]
        count += np.uint64(end[k] != start[k])
    paths.counts[fold] = count


@jit
def _add_up(values: np.ndarray, scales: np.ndarray, biases: np.ndarray, size: int) -> np.ndarray:
    """From the values of the moves' functions to those of the solutions."""
    problems, n_Cs = scales.shape
    decisions, sums = np.empty((problems, n_Cs, size)), np.empty(size)
    for problem in range(problems):
        sums.fill(0.0)
        for c in range(n_Cs):
            scale, level, function = scales[problem, c], biases[problem, c], problem * n_Cs + c
            for row in range(size):
                sums[row] = scale * sums[row] + values[function, row]
                decisions[problem, c, row] = sums[row] + level
    return decisions


@jit(_nrt=False)
def _rescale(state: np.ndarray, y: np.ndarray, ratio: float, start: np.ndarray) -> float:
    """Multiply the bounds by ratio. Multipliers at their bound mostly stay there, so if they are many, all follow.

    Returns the factor by which the multipliers grew, and copies them to `start`.
    """
    free, support, _ = census(state)
    scale = ratio if support - free > free / 5 and ratio <= _LONGEST_LEAP else 1.0
    for k in range(len(y)):
        state[LOW, k] *= ratio
        state[HIGH, k] *= ratio
        state[COEF, k] = start[k] = state[COEF, k] * scale
        state[RESIDUAL, k] = y[k] - scale * (y[k] - state[RESIDUAL, k])
    return scale
