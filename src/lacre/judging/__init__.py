"""Metrics, intervals, the audit, the verdict and drift. Pure: no storage, no fitting."""
