"""Names for the kinds of array that the kernels pass around."""

import numpy as np
from numpy.typing import NDArray

type Uint8s = NDArray[np.uint8]
type Bools = NDArray[np.bool_]
type Counts = NDArray[np.int64]
type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Indices = NDArray[np.uint32]  # Unsigned, so Numba adds no test for a negative index.
