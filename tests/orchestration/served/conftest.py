"""One `lacre up` for all these tests, in a copy of a folder that was used while none was running."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from support.programs import give_airflow, lacre, program
from support.tables import table
from support.up import add_study, lacre_up

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--disable-quic",
]


@dataclass
class Original:
    folder: Path
    before: dict = field(default_factory=dict)

    def files(self):
        return {path: path.lstat().st_mtime_ns for path in self.folder.rglob("*")}


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    made = Original(tmp_path_factory.mktemp("original"))
    yearly = {"schedule": "@yearly"}
    add_study(made.folder, "earlier", table(1000), **yearly, score=yearly)
    waiting = pd.concat([table(300), table(5, seed=2).assign(y=None)])
    keys = {"gate": {"promote": "never"}, "score": {"output": "moved/{version}.csv"}}
    add_study(made.folder, "moved", waiting, **keys)
    environment = os.environ | {"LACRE_HOME": str(made.folder / ".lacre")}
    give_airflow(made.folder / ".lacre")
    done = lacre("run", "earlier.yaml", cwd=made.folder, env=environment)
    assert done.returncode == 0, done.stderr
    for by_hand in (["run", "moved.yaml", "--direct"], ["promote", "moved.yaml", 1]):
        lacre(*by_hand, cwd=made.folder, env=environment, check=True)
    made.before = made.files()
    return made


@pytest.fixture(scope="session")
def up(original, tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy") / "studies"
    shutil.copytree(original.folder, folder, symlinks=True)
    environment = {
        "LACRE_HOME": str(folder / ".lacre"),
        "LACRE_RETRY_SECONDS": "1",
        "AIRFLOW__API__AUTO_REFRESH_INTERVAL": "15",
        "AIRFLOW__API__FALLBACK_PAGE_LIMIT": "5",
    }
    with lacre_up(folder, environment) as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=180_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture(scope="module")
def sign_in(browser):
    """Call it to open an address signed out, and fill in the login that it leads to."""

    def opened(address, user, password):
        context = browser.new_context(
            viewport={"width": 1400, "height": 900}, locale="en-US", reduced_motion="reduce"
        )
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.goto(address)
        page.locator("input[name=username]").fill(user)
        page.locator("input[name=password]").fill(password)
        page.locator("button[type=submit]").click()
        page.wait_for_url(lambda url: "/auth/" not in url)
        return page

    return opened
