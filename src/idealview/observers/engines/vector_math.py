"""Functions for the loops of Numba kernels, in forms that LLVM can vectorise."""

import math
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

_LOG2_E = np.float32(1 / math.log(2))
_SERIES_OF_EXP2 = tuple(np.float32(math.log(2) ** n / math.factorial(n)) for n in range(6))
_BESSEL_ABOVE = tuple(map(np.float32, [1, 0.409653, 0.218718, 0.209274]))
_BESSEL_BELOW = tuple(map(np.float32, [1, 2.384296, 2.762459, 1.00636, 2 * math.pi * 0.209274]))


@numba.njit(fastmath=True)
def exp_of_negative(x: np.float32) -> np.float32:
    """exp(x) for x ≤ 0, good to 4e-6."""
    power = larger(x, np.float32(-60)) * _LOG2_E
    whole = np.rint(power)
    y, (c0, c1, c2, c3, c4, c5) = power - whole, _SERIES_OF_EXP2
    exponent_bits = np.int32((whole + np.float32(127)) * np.float32(2**23))
    series = c0 + y * (c1 + y * (c2 + y * (c3 + y * (c4 + y * c5))))
    return series * exponent_bits.view(np.float32)


@numba.njit(fastmath=True, error_model="numpy")
def scaled_bessel_i0(z: Any) -> Any:
    """exp(−z) I0(z) for z ≥ 0, good to 4e-4, by a rational function fitted to its square."""
    (p0, p1, p2, p3), (q0, q1, q2, q3, q4) = _BESSEL_ABOVE, _BESSEL_BELOW
    above = p0 + z * (p1 + z * (p2 + z * p3))
    return np.sqrt(above / (q0 + z * (q1 + z * (q2 + z * (q3 + z * q4)))))


def _larger(typing: Any, first: Any, second: Any) -> Any:
    """max(first, second), in the type of the first. Numba's own keeps a running maximum scalar."""

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        maxnum = build.module.declare_intrinsic(
            "llvm.maxnum", [kind], ir.FunctionType(kind, [kind] * 2)
        )
        return build.call(maxnum, arguments, fastmath=["fast"])

    return first(first, first), generate


larger: Any = intrinsic(_larger)
