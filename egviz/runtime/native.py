"""What compiled kernels share, and how one calls a routine that it was not compiled with.

A search is compiled once, for every score. It knows a score only by the address of a routine, and passes that
routine a table of the addresses and shapes of the score's own arrays.
"""

import math
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import cfunc, int64, njit, types
from numba.core.config import reload_config
from numba.extending import intrinsic
from numpy.typing import NDArray

from egviz.runtime.kernel_cache import BESIDE_SOURCE, cache_folder

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])


def _caching() -> bool:
    if (folder := cache_folder()) not in (None, BESIDE_SOURCE):
        os.environ["NUMBA_CACHE_DIR"] = str(folder)
        reload_config()  # type: ignore[no-untyped-call]
    return folder is not None


_CACHE = _caching()


def kernel(signature: Any = None, **options: Any) -> Callable[[F], F]:
    """With a signature, it is compiled on import, or loaded from numba's cache."""
    return cast("Callable[[F], F]", njit(signature, cache=_CACHE, nogil=True, error_model="numpy", **options))


# Its sums may be reordered, so that they vectorise, but NaN keeps its meaning.
summing_kernel = kernel(fastmath={"reassoc", "contract"})


def inner(**options: Any) -> Callable[[F], F]:
    """A kernel that only other kernels call. It compiles sooner without wrappers for Python and C."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast("Callable[[F], F]", njit(error_model="numpy", **options))


def routine(function: Callable[[int, int, int, int], int]) -> Any:
    """Compile a function of four integers, for `call` to reach by its `address`."""
    return cfunc("i8(i8, i8, i8, i8)", cache=_CACHE, error_model="numpy")(function)


@inner(fastmath={"contract"}, forceinline=True)
def log(x: float) -> float:
    """The logarithm of a positive number. Unlike a call of the library's, a loop of these vectorises."""
    bits = np.float64(x).view(np.int64)
    power = (bits - 0x3FE6A09E667F3BCD) >> 52  # what is left lies between √½ and √2
    left = np.int64(bits - (power << 52)).view(np.float64)
    s = (left - 1) / (left + 1)
    z = s * s
    high = 1 / 11 + z * (1 / 13 + z * (1 / 15 + z * (1 / 17 + z / 19)))
    return power * math.log(2) + 2 * s * (
        1 + z * (1 / 3 + z * (1 / 5 + z * (1 / 7 + z * (1 / 9 + z * high))))
    )


def _call(typing_context: Any, address: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        function = builder.inttoptr(arguments[0], ir.FunctionType(word, [word] * 4).as_pointer())
        return builder.call(function, arguments[1:])

    return int64(*[int64] * 5), code


def _pointer(typing_context: Any, address: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(int64), code


call = cast("Callable[[int, int, int, int, int], int]", intrinsic(_call))
pointer = cast("Callable[[int], Any]", intrinsic(_pointer))
