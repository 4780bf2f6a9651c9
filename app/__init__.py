"""The service and the command line: HTTP, pages and file reading, with no statistics."""

import os

# The matrices are small, so BLAS threads only compete with workers and chains. NumPy reads these
# when it is first imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MKL_NUM_THREADS", "1")
