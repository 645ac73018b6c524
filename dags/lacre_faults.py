"""Shows each study that could not become an Airflow DAG as an import error."""

from pathlib import Path

from lacre.orchestration.loader import raise_faults

raise_faults(Path(__file__).parent)
