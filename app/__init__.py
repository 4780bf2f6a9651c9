"""The service and the command line: HTTP, pages and file reading, with no statistics."""

import os

# The matrices are small, so BLAS threads only compete with workers and chains, and their number
# changes the last digit of a result. OpenMP's would not survive a fork. Libraries read these when
# they are first imported.
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OMP_NUM_THREADS="1")
