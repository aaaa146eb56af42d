"""Large work arrays that pass from one problem to the next. Fresh memory costs more than a kernel value does."""

import threading

import numpy as np

from svmbench.solvers.simd import large_aligned


class Scratch(threading.local):
    """Each thread has its own arrays, which are freed with this object."""

    def take(self, name: str, size: int) -> np.ndarray:
        """An aligned, uninitialised vector, which is good until the same name is taken again."""
        arrays = vars(self)
        if name not in arrays or len(arrays[name]) < size:
            # Room to spare is free until it is touched, and saves starting afresh for each larger problem.
            spare = size // 2 if arrays.pop(name, None) is not None else 0
            arrays[name] = large_aligned(1, size + spare)[0]
        return arrays[name][:size]
