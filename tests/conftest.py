import os

# Kernels have no bounds checks of their own. This must be set before Numba is imported.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
