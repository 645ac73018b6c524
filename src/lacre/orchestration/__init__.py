"""Everything that touches Airflow: the DAGs, the plugin, the embedded run, the services."""
