"""The command line that simulation studies share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from models.errors import InputError
from models.parallel import running_on


@contextmanager
def study(parser: argparse.ArgumentParser) -> Iterator[argparse.Namespace]:
    """Add --scheduler and give the arguments. Within the block, `run_each` obeys that option."""
    parser.add_argument("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    arguments = parser.parse_args()
    try:
        with running_on(arguments.scheduler):
            yield arguments
    except InputError as error:
        parser.error(str(error))
