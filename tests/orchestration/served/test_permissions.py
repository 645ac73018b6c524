"""A user who may read only one DAG, on a second API server of the same Airflow."""

import json
import os
import subprocess
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect
from support.programs import BIN, ROOT, free_port, listening, until
from support.tables import table
from support.up import add_study

from lacre.orchestration.services import home
from lacre.orchestration.services.served import Airflow
from lacre.orchestration.services.up import stop_all

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def private(up):
    """A run of a DAG that the user may not read."""
    add_study(up.folder, "private", table().assign(y=1), score={})
    (up.folder / "private_draft.yaml").write_text("target: [")
    up.wait_for_dag("earlier_score")
    run = up.trigger("private")
    up.end_of(run)
    until(lambda: "private_draft" in up.airflow.web.get("/lacre/studies").text)
    return run


@pytest.fixture(scope="module")
def address(up, private, tmp_path_factory):
    port, passwords = free_port(), tmp_path_factory.mktemp("auth") / "passwords.json"
    passwords.write_text(json.dumps({"earlier": "a password"}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LACRE_HOME", up.environment["LACRE_HOME"])
        environment = os.environ | home.environment(port)
    environment |= {
        "PYTHONPATH": os.pathsep.join([str(ROOT / "src"), str(ROOT / "tests")]),
        "AIRFLOW__CORE__AUTH_MANAGER": "support.per_dag_auth.OneDagEach",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": "earlier:viewer",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords),
    }
    command = [BIN / "airflow", "api-server", "--apps", "core", "--workers", "1"]
    server = subprocess.Popen(command, env=environment, start_new_session=True)
    try:
        until(lambda: listening(port))
        httpx.get(f"http://127.0.0.1:{port}/api/v2/version", timeout=180).raise_for_status()
        yield f"http://127.0.0.1:{port}"
    finally:
        stop_all([server])


def test_each_route_serves_the_users_dag_and_refuses_another(up, address, private):
    web = Airflow(address, "earlier", "a password").web

    def statuses(run):
        dag, own = run["dag_id"], quote(run["dag_run_id"])
        routes = [
            f"report/{dag}/{own}",
            f"progress/{dag}/{own}",
            f"latest/{dag}",
            f"champion/{dag}",
        ]
        return {web.get(f"/lacre/{route}").status_code for route in routes}

    assert statuses(up.runs("earlier")[0]) == {200}
    assert statuses(private) == statuses(private | {"dag_id": "private_score"}) == {403}
    # The scorings belong to a DAG of their own.
    scorings = [
        web.get(f"/lacre/scoring/{dag}").status_code for dag in ("earlier", "earlier_score")
    ]
    assert scorings == [404, 403]
    # Another DAG's run is not found under the user's own DAG.
    assert statuses(private | {"dag_id": "earlier"}) == {200, 404}
    assert "only one value" not in web.get(f"/lacre/report/earlier/{private['dag_run_id']}").text


def test_in_the_browser_the_user_sees_no_word_of_other_studies(address, sign_in):
    page = sign_in(address, "earlier", "a password")
    page.get_by_role("link", name="Studies").click()
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("rowheader")).to_have_text(["earlier"])
    expect(frame.locator("body")).not_to_contain_text("private")
    expect(frame.locator(".scoring")).to_have_text("not open to you")
    frame.locator(".last").get_by_role("link").click()
    expect(frame.locator("#verdict")).to_contain_text("promoted")
    page.goto(f"{address}/lacre/latest/private")
    expect(page.get_by_role("heading")).to_have_text("Not allowed")
