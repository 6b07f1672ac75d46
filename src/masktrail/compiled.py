"""How every Numba kernel is compiled: cached on disk, and run without the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on its first call. Division follows NumPy, so that loops vectorise."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
