"""An Airflow connection as a database URL."""

import os
import sys
import tempfile
from typing import TYPE_CHECKING, Any

from lacre.columns.errors import StudyError
from lacre.orchestration.services import home

if TYPE_CHECKING:
    from sqlalchemy import URL

_DIALECTS = {"postgres": "postgresql+psycopg2", "postgresql": "postgresql+psycopg2"}
# Extras that Airflow's hooks for PostgreSQL and MySQL use themselves, and that a driver refuses.
_FOR_AIRFLOW = {
    "cursor", "client", "sqlalchemy_scheme", "sqlalchemy_query",
    "iam", "aws_conn_id", "azure_conn_id",
    "redshift", "redshift-serverless", "cluster-identifier", "workgroup-name",
}  # fmt: skip


def resolve(connection: str) -> "URL":
    """Outside a task: from `AIRFLOW_CONN_<ID>`, or from the database behind `lacre up`."""
    if "airflow" not in sys.modules and home.database().exists():
        os.environ.update({k: v for k, v in home.environment().items() if k.startswith("AIRFLOW")})
    elif "airflow" not in sys.modules and "AIRFLOW_HOME" not in os.environ:
        # Importing Airflow writes into its home, and a check must write nothing.
        os.environ["AIRFLOW_HOME"] = tempfile.mkdtemp(prefix="lacre-airflow-")
    from airflow.configuration import ensure_secrets_loaded
    from sqlalchemy.exc import DatabaseError

    for backend in ensure_secrets_loaded():
        try:
            if found := backend.get_connection(conn_id=connection):
                return _url(found)
        except DatabaseError:
            continue  # there is no Airflow database yet
    raise _undefined(connection)


def resolve_in_task(connection: str) -> "URL":
    from airflow.sdk import BaseHook
    from airflow.sdk.exceptions import AirflowNotFoundException

    try:
        return _url(BaseHook.get_connection(connection))
    except AirflowNotFoundException:
        raise _undefined(connection) from None


def _undefined(connection: str) -> StudyError:
    return StudyError(
        f"connection '{connection}' is not defined. Add it in Airflow under Admin, Connections; or "
        f"set AIRFLOW_CONN_{connection.upper()}, as in postgres://USER:PASSWORD@HOST:5432/DATABASE."
    )


def _url(found: Any) -> "URL":
    from sqlalchemy import URL

    if found.conn_type in ("sqlite", "duckdb"):
        return URL.create(found.conn_type, database=found.host or found.schema)
    extras = found.extra_dejson
    if extras.get("iam") and not found.password:
        raise StudyError(
            f"connection '{found.conn_id}' signs in through IAM, which Lacre cannot do. Give it a "
            "connection with a password."
        )
    given = {key: value for key, value in extras.items() if key not in _FOR_AIRFLOW}
    given |= extras.get("sqlalchemy_query") or {}
    return URL.create(
        extras.get("sqlalchemy_scheme") or _DIALECTS.get(found.conn_type, found.conn_type or ""),
        found.login,
        found.password,
        found.host,
        found.port,
        found.schema or None,
        {key: str(value) for key, value in given.items() if value not in (None, "")},
    )
