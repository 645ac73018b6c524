"""The Airflow plugin: a report tab on each DAG run, a page of studies, and their timetable."""

from typing import Any, ClassVar

from airflow.plugins_manager import AirflowPlugin

from lacre.orchestration.dags.timetable import CronSince


class _Lazy:
    """Every Airflow process loads its plugins, but only the API server needs the routes."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        from lacre.orchestration.plugin.routes import app

        await app(scope, receive, send)


class LacrePlugin(AirflowPlugin):
    name = "lacre"
    timetables: ClassVar[list[Any]] = [CronSince]
    fastapi_apps: ClassVar[list[Any]] = [{"app": _Lazy(), "url_prefix": "/lacre", "name": "Lacre"}]
    external_views: ClassVar[list[Any]] = [
        {
            "name": "Report",
            "href": "lacre/report/{DAG_ID}/{RUN_ID}",
            "destination": "dag_run",
            "url_route": "report",
        },
        {"name": "Studies", "href": "lacre/studies", "destination": "nav", "url_route": "studies"},
    ]
