"""The decorator of numerical kernels. Importing it loads numba."""

from numba import njit

# Sums may be reordered, so that they vectorise, but NaN keeps its meaning.
kernel = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
