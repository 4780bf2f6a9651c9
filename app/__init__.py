"""The service and the command line: HTTP, pages and file reading, with no statistics."""

import os

# The matrices are small, so BLAS threads only compete with workers and chains, and their number
# changes the last digit of a result. NumPy reads these when it is first imported.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
