"""Lacre's own Airflow: its home, a run inside one process, and the servers of `lacre up`."""
