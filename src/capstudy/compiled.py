"""Compilation of the loops that do not vectorise.

A machine's first run waits for the compiler. Sorting, `np.unique`, `np.diff` and assigning one
array to part of another each add seconds to that wait, so leave them to NumPy or write a loop.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's cache, but it starts only numba's runtime before it loads machine code.

    numba's own would import all that it can compile, and SciPy too, which takes a third of a
    second. If the cache has nothing, the compiler makes those imports itself.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh = partial(rtsys.initialize, context)
        try:
            return super().load_overload(signature, context)
        finally:
            del context.refresh


def compiled(function: Function, **options: Any) -> Function:
    """Compile on first use and keep the machine code, beside the source or in the user's cache."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", **options)
    # If neither place can be written, every process compiles.
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
    return dispatcher


def compiled_unordered(function: Function) -> Function:
    """For sums that may be taken in any order, which lets the processor add several at once."""
    return compiled(function, fastmath=True)


def compiled_inline(function: Function) -> Function:
    """For a formula inside an unordered loop, which vectorises only if it makes no call."""
    return compiled(function, fastmath=True, inline="always")
