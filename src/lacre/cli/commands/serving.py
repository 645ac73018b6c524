"""The command that starts Airflow and MLflow."""

from pathlib import Path
from typing import Annotated

import typer

from lacre.cli.session import session

app = typer.Typer()


@app.command()
def up(
    folder: Annotated[Path, typer.Argument(help="The folder of studies.")] = Path(),
    airflow_port: Annotated[
        int | None, typer.Option(help="Default: as last time, or 8080.")
    ] = None,
    mlflow_port: Annotated[int | None, typer.Option(help="Default: as last time, or 5000.")] = None,
) -> None:
    """Start the scheduler and the Airflow and MLflow UIs."""
    with session() as screen:
        from lacre.orchestration.services import home
        from lacre.orchestration.services.served import Served
        from lacre.orchestration.services.up import serve
        from lacre.records.settings import mlflow_page_url

        def ready(served: Served) -> None:
            screen.print(
                f"Airflow  {served.airflow_url}  user: admin  password: {home.secret('password')}\n"
                f"MLflow   {served.mlflow_url}"
            )
            screen.print(f"Your studies in MLflow: {mlflow_page_url()}")
            screen.say(f"Serving the studies in {served.folder}. Ctrl-C stops everything.")

        screen.say("Starting Airflow and MLflow...")
        serve(folder, airflow_port, mlflow_port, ready)
