"""Names for the kinds of array that the kernels pass around."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Uint8s: TypeAlias = NDArray[np.uint8]
Bools: TypeAlias = NDArray[np.bool_]
Counts: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.uint32]  # Unsigned, so Numba adds no test for a negative index.
