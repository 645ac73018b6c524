"""Lacre's plugin, for an Airflow that has the source on its path but not the installed package."""

from lacre.orchestration.plugin import LacrePlugin

__all__ = ["LacrePlugin"]
