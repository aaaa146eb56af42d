"""Shrinking: the choice of the few rows that the next round solves for."""

import numpy as np

from svmbench.jit import jit
from svmbench.solvers.dual import COEF, HIGH, HUGE, LOW, RESIDUAL, bias, free_bits, list_bits
from svmbench.solvers.simd import (
    LANES,
    aligned,
    bits_less,
    if_less,
    largest,
    load,
    maximum,
    spread,
    store,
    tag_of,
    tagged,
    total,
)


@jit
def choose(state: np.ndarray, free_too: bool, count: int, sample: int) -> np.ndarray:
    """A working set: the free rows if asked, and for each direction the rows that most want to move that way.

    The worst violators lie close together, so that moving a few satisfies them all. An even sample of the other
    violators joins them.
    """
    level, width = bias(state), state.shape[1]
    urges, chosen = aligned(2, width), np.zeros(width // LANES, np.int64)
    for k in range(0, width, LANES):
        coef, low, high = load(state, (COEF, k)), load(state, (LOW, k)), load(state, (HIGH, k))
        rise = if_less(coef, high, load(state, (RESIDUAL, k)) - level, -HUGE)
        fall = if_less(low, coef, level - load(state, (RESIDUAL, k)), -HUGE)
        if free_too:
            chosen[k // LANES] = free_bits(state, k)
            rise, fall = if_less(low, coef, -HUGE, rise), if_less(coef, high, -HUGE, fall)
        store(urges, (0, k), rise)
        store(urges, (1, k), fall)
    for direction in range(2):
        _mark(urges[direction], count, sample, chosen)
    members, size = np.empty(width, np.int64), np.int64(0)
    for group in range(len(chosen)):
        size = list_bits(chosen[group], group * LANES, members, size)
    return members[:size]


@jit(_nrt=False)
def _mark(urges: np.ndarray, count: int, sample: int, chosen: np.ndarray) -> None:
    """Set the bits of the largest urge, of up to `count` of the next, and of about `sample` positive ones."""
    top, minus_bottom = spread(-np.inf), spread(-HUGE)
    for k in range(0, len(urges), LANES):
        urge = load(urges, k)
        top = maximum(top, tagged(urge, k))
        minus_bottom = maximum(minus_bottom, if_less(-HUGE, urge, 0.0 - urge, -HUGE))
    worst = tag_of(largest(top))
    if urges[worst] == -HUGE:
        return
    chosen[worst // LANES] |= 1 << worst % LANES
    violators = _count_above(urges, 0.0)
    # Bisect for the cut, which is negative when there is room for rows that do not violate yet.
    low, cut = (0.0, urges[worst]) if violators > count else (-largest(minus_bottom) - 1e-9, 0.0)
    for _ in range(12):
        middle = (low + cut) / 2
        above = _count_above(urges, middle)
        low, cut = (middle, cut) if above > count else (low, middle)
        if 0.7 * count <= above <= count:
            break
    else:  # many are tied at the cut, as rows far from all others are
        _mark_first(urges, low, count, chosen)
    _mark_first(urges, cut, count, chosen)
    stride = violators // sample + 1
    for group in range(worst % stride, len(chosen), stride):
        chosen[group] |= bits_less(0.0, load(urges, group * LANES))


@jit(_nrt=False)
def _mark_first(urges: np.ndarray, level: float, count: int, chosen: np.ndarray) -> None:
    """Set the bits of the first `count` urges above the level, and of the others in the last one's lanes."""
    for group in range(len(chosen)):
        bits = bits_less(level, load(urges, group * LANES))
        chosen[group] |= bits
        while bits:
            count, bits = count - 1, bits & (bits - 1)
        if count <= 0:
            return


@jit(_nrt=False)
def _count_above(values: np.ndarray, level: float) -> int:
    count = spread(0.0)
    for k in range(0, len(values), LANES):
        count += if_less(level, load(values, k), 1.0, 0.0)
    return int(total(count))
