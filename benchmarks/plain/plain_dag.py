"""The plain steps as an Airflow DAG."""

from airflow.sdk import DAG, chain, task
from steps import STEPS

with DAG("plain") as dag:
    chain(*(task(step)() for step in STEPS))
