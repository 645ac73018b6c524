"""Where state lives, from the environment."""

import json
import os
from pathlib import Path

from lacre.study.errors import RunError

NO_TELEMETRY = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}


def home() -> Path:
    return Path(os.environ.get("LACRE_HOME") or ".lacre").expanduser().resolve()


def made_home() -> Path:
    """The home, ready to be written in."""
    nearest = next(folder for folder in (home(), *home().parents) if os.path.lexists(folder))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        why = "is read-only" if nearest.is_dir() else "is a file, not a folder"
        raise RunError(
            f"Lacre cannot keep its records in {home()}, because {nearest} {why}. "
            "Set LACRE_HOME to a folder that you may write in."
        )
    if nearest != home():
        home().mkdir(parents=True, exist_ok=True)
        (home() / ".gitignore").write_text("*\n")
    return home()


def storage_url() -> str:
    url = os.environ.get("LACRE_STORAGE") or str(home() / "studies")
    return url.rstrip("/") if "://" in url else str(Path(url).expanduser().resolve())


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{home() / 'mlflow.db'}"


def ports() -> dict[str, int]:
    """The ports on which `lacre up` last served this home. Links lead there."""
    file = home() / "ports.json"
    return json.loads(file.read_text()) if file.is_file() else {"airflow": 8080, "mlflow": 5000}


def save_ports(**ports: int) -> None:
    draft = made_home() / ".ports.json"
    draft.write_text(json.dumps(ports))
    draft.replace(home() / "ports.json")


def mlflow_url() -> str:
    """Where a browser finds MLflow."""
    served = tracking_uri()
    if not served.startswith("http"):
        served = f"http://127.0.0.1:{ports()['mlflow']}"
    scheme, _, rest = (os.environ.get("LACRE_MLFLOW_URL") or served).rstrip("/").partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}"


def mlflow_page_url(page: str = "experiments") -> str:
    """Without the query, MLflow opens its view for generative AI, in which a study looks empty."""
    return f"{mlflow_url()}/#/{page}?workflowType=machine_learning"


def mlflow_run_url(experiment_id: str, run_id: str) -> str:
    return mlflow_page_url(f"experiments/{experiment_id}/runs/{run_id}")
