"""Checks on the rows before any training. They are never shown the validation sample."""

from lacre.audit.catalogue import findings_about
from lacre.audit.column_roles import looks_like_id, looks_like_time
from lacre.audit.subjects import Audited

__all__ = ["Audited", "audit", "looks_like_id", "looks_like_time"]
audit = findings_about
