"""One Airflow DAG for each study in LACRE_STUDIES, or else beside this file."""

from pathlib import Path

from lacre.orchestration.loader import study_dags

globals().update(study_dags(Path(__file__).parent))
