"""Telling the Airflow that `lacre up` serves of a new champion."""

import logging

import httpx

from lacre.orchestration.services import home
from lacre.orchestration.services.served import Airflow, served
from lacre.study.errors import RunError

log = logging.getLogger("lacre")


def announce_champion(study: str, version: int) -> None:
    """Tell a running scheduler of a champion that changed outside it, so that the score DAG runs."""
    name = f"{study}_champion"
    try:
        if up := served():
            airflow = Airflow(up.airflow_url, "admin", home.secret("password"))
            for asset in airflow.listed("/assets", "assets", name_pattern=name):
                if asset["name"] == name:
                    event = {"asset_id": asset["id"], "extra": {"version": version}}
                    airflow.call("POST", "/assets/events", event)
    except (RunError, httpx.HTTPError, OSError) as error:
        # The champion has changed all the same, so this is no failure of the caller's.
        log.warning("Airflow could not be told of the new champion: %s", error)
