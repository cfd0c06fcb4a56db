"""Names for the arrays that the core passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint8]
"""Height × width × 3 in RGB order, or height × width for mono."""

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Array = NDArray[Any]
"""What OpenCV and compiled loops take and give, where the element type is theirs to check."""
