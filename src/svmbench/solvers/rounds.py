"""The fast path's outer loop. A round solves for a working set, and then brings all other residuals up to date.

The constants affect only the way to the tolerance, and so the time taken.
"""

import numpy as np

from svmbench.jit import jit
from svmbench.solvers import newton
from svmbench.solvers.dual import RESIDUAL, adopt, census, restrict, violation
from svmbench.solvers.newton import Factor
from svmbench.solvers.pair_steps import take_steps
from svmbench.solvers.problem import Settings
from svmbench.solvers.row_cache import RowCache, Update, apply_update, block, plan_update
from svmbench.solvers.working_set import choose

_FEW_ROWS = 1200  # on so few, choosing working sets costs more than it saves
_MANY_FREE = 1000
_MAX_COUNT = 256  # of the rows that most want to move, in each direction
_ROUND_TOL = 0.15  # a round need only cut the violation to this share, since the other rows will disturb it
_BURST = 16  # SMO's least number of steps between two Newton steps
_PATIENCE = 0.3  # the share of a Newton step's price that SMO spends first


def step_budget(settings: Settings, n: int) -> int:
    return int(settings.max_iter or max(10_000_000, 100 * n))


@jit
def run_rounds(cache: RowCache, state: np.ndarray, factor: Factor, tol: float, budget: int) -> int:
    """Returns the steps taken."""
    steps = np.int64(0)
    while steps < budget and violation(state) >= tol:
        if cache.is_whole and _takes_most_rows(cache, state, factor, steps):
            steps += _optimise(cache.store, state, cache.owners, factor, tol, budget - steps)
            break
        taken, update = start_round(cache, state, factor, tol, steps, budget)
        steps += taken
        if update.size == 0:
            break
        apply_update(cache, update, state[RESIDUAL], np.int64(0), len(cache.panels))
    return int(steps)


@jit(_nrt=False)
def _takes_most_rows(cache: RowCache, state: np.ndarray, factor: Factor, spent: int) -> bool:
    """Whether a working set would be so near the whole problem that it is not worth the copy."""
    n, free = state.shape[1], census(state)[0]
    return n <= _FEW_ROWS or (_takes_all_free(free, cache, factor, spent) and free + 2 * _count(free) > 0.4 * n)


@jit(_nrt=False, forceinline=True)
def _takes_all_free(free: int, cache: RowCache, factor: Factor, spent: int) -> bool:
    """Many free rows make a large block, which pays only where small ones have proved slow."""
    fits = free <= len(factor.names) or (free + 4 * _MAX_COUNT) ** 2 <= len(cache.memory)
    return free <= _MANY_FREE or (fits and spent > 4 * free)


@jit(forceinline=True)
def _count(free: int) -> int:
    return min(10 + free // 4, _MAX_COUNT)


@jit
def start_round(
    cache: RowCache, state: np.ndarray, factor: Factor, tol: float, spent: int, budget: int
) -> tuple[int, Update]:
    """Returns the steps taken, and the update that the residuals are owed. After an empty one, no round can help."""
    free, support, _ = census(state)
    sample = min(12 + support // 4, int(np.sqrt(len(cache.slots))))
    members = choose(state, _takes_all_free(free, cache, factor, spent), _count(free), sample)
    part, round_tol = restrict(state, members), max(tol, _ROUND_TOL * violation(state))
    steps = _optimise(block(cache, members), part, members, factor, round_tol, budget - spent)
    rows, moves = adopt(state, members, part)
    return steps, plan_update(cache, state, rows, moves)


@jit(_nrt=False)
def _optimise(K: np.ndarray, state: np.ndarray, names: np.ndarray, factor: Factor, tol: float, budget: int) -> int:
    """Bursts of SMO, with Newton steps once SMO has shown that it is slow. Returns the steps taken."""
    step_price = 0.5 * len(names) + 50  # in the nanoseconds of `newton.price`
    steps, spent, burst = 0, 0.0, _BURST
    while steps < budget:
        taken, done = take_steps(K, state, tol, min(burst, budget - steps))
        steps += taken
        if done or steps == budget:
            break
        spent += taken * step_price
        due = _PATIENCE * newton.price(state, names, factor)
        if spent >= due:
            newton.descend(K, state, names, factor)
            steps, spent = steps + 1, 0.0
        burst = int(max(_BURST, min((due - spent) / step_price, len(names))))
    return steps
