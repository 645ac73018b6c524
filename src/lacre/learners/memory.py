"""Giving freed memory back to the system."""

import ctypes

_WORTH_IT = 20 << 20


def return_memory(at_stake: int) -> None:
    """glibc keeps what each thread frees, out of reach of the libraries that allocate their own."""
    if at_stake > _WORTH_IT and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
