"""A study as Airflow DAGs, and what their tasks do."""
