"""The error for what is no fault of the study or its data."""


class RunError(RuntimeError):
    """Something other than the study or its data stopped the work."""
