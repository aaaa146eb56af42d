"""The fast path: SMO on working sets, with Newton steps on the free multipliers. docs/methods/smo.md explains it."""

from functools import partial

import numpy as np

from svmbench.solvers.dual import COEF, RESIDUAL, bias, cold_state, has_converged, violation
from svmbench.solvers.newton import Factor, factor_capacity, new_factor
from svmbench.solvers.problem import Problem, Settings, Solution
from svmbench.solvers.rounds import run_rounds, start_round, step_budget
from svmbench.solvers.row_cache import RowCache, apply_update, cache_memory, new_cache
from svmbench.solvers.scratch import Scratch
from svmbench.solvers.threads import thread_map

_WHOLE_ROWS = 128  # up to here, computing the whole matrix is quicker than finding out which rows are needed
THREADED_ROWS = 4000  # from here, an update takes longer than waking a thread


def solve(problem: Problem, settings: Settings, start: np.ndarray | None = None) -> Solution:
    return _solve(problem, settings, start, factor_capacity(problem.gram.cache_size))


def solve_plain(problem: Problem, settings: Settings, start: np.ndarray | None = None) -> Solution:
    """SMO alone, without Newton steps."""
    return _solve(problem, settings, start, 0)


def _solve(problem: Problem, settings: Settings, start: np.ndarray | None, most_free: int) -> Solution:
    gram, y, upper = problem
    n, state = len(y), cold_state(y, upper, gram.diagonal)
    if start is not None:
        state[COEF, :n] = start * y
        state[RESIDUAL, :n] -= gram.dot(start * y)
    run = partial(_run_on_threads, settings.threads) if n >= THREADED_ROWS else run_rounds
    scratch = settings.scratch or Scratch()
    cache = new_cache(gram.kernel.formula, gram.X, cache_memory(n, gram.cache_size, scratch), n <= _WHOLE_ROWS)
    factor = new_factor(n, most_free, scratch)
    steps = run(cache, state, factor, settings.tol, step_budget(settings, n))
    return Solution(np.abs(state[COEF, :n]), bias(state), steps, has_converged(state, settings.tol))


def _run_on_threads(threads: int, cache: RowCache, state: np.ndarray, factor: Factor, tol: float, budget: int) -> int:
    """`run_rounds`, with each update's columns shared out among threads. Ctrl-C is heard between rounds."""
    steps, edges = 0, [len(cache.panels) * thread // threads for thread in range(threads + 1)]
    with thread_map(threads) as mapper:
        while steps < budget and violation(state) >= tol:
            taken, update = start_round(cache, state, factor, tol, steps, budget)
            steps += taken
            if update.size == 0:
                break
            apply = partial(apply_update, cache, update, state[RESIDUAL])
            others = mapper(apply, edges[1:-1], edges[2:])
            apply(*edges[:2])  # this thread is awake already
            list(others)
    return steps
