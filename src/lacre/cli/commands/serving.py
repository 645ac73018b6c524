"""The command that starts Airflow and MLflow."""

from pathlib import Path
from typing import Annotated

import typer

from lacre.cli.session import session

app = typer.Typer()


@app.command()
def up(
    folder: Annotated[Path, typer.Argument(help="The folder of studies.")] = Path(),
    airflow_port: int = 8080,
    mlflow_port: int = 5000,
) -> None:
    """Start the scheduler and the Airflow and MLflow UIs."""
    with session() as screen:
        from lacre.orchestration.services import home
        from lacre.orchestration.services.served import Served
        from lacre.orchestration.services.up import serve

        def ready(served: Served) -> None:
            screen.print(
                f"Airflow  {served.airflow_url}  user: admin  password: {home.secret('password')}\n"
                f"MLflow   {served.mlflow_url}"
            )
            screen.say(
                'In MLflow, choose "Model training" at the top left, once: its GenAI view shows no '
                "studies."
            )
            screen.say(f"Serving the studies in {served.folder}. Ctrl-C stops everything.")

        screen.say("Starting Airflow and MLflow...")
        serve(folder, airflow_port, mlflow_port, ready)
