"""Keeping the libraries' warnings about a table from its user."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def data_warnings_hidden() -> Iterator[None]:
    """Hide warnings of rare levels, overflows and the like, which the audit tells in plain words.

    Deprecations are let through, so that the tests fail on them.
    """
    from pandas.errors import PerformanceWarning

    with warnings.catch_warnings():
        for category in (UserWarning, RuntimeWarning, PerformanceWarning):
            warnings.simplefilter("ignore", category)
        yield
