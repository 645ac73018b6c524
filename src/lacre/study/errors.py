"""The errors that Lacre raises on purpose, and the wording that they share."""

from lacre.columns.errors import StudyError, did_you_mean, listing

__all__ = ["RunError", "StudyError", "did_you_mean", "listing"]


class RunError(RuntimeError):
    """Something other than the study or its data stopped the work."""
