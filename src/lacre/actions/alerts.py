"""Telling people what became of a run or a scoring: once for each event, and never fatally."""

import ast
import hashlib
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from lacre.columns.errors import StudyError
from lacre.judging.result import Result
from lacre.reading.request import Resolver
from lacre.records import settings
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import LostAlert, StudyStore, now, save
from lacre.report.words import final_score
from lacre.runs.context import Context
from lacre.study.errors import RunError
from lacre.study.language import N_, _, speaking
from lacre.study.schema import Study
from lacre.study.secrets import redact
from lacre.study.sections.score import Event, Notify

log = logging.getLogger("lacre")

_TITLES = {
    "failed": N_("{study}: a run failed"),
    "rejected": N_("{study}: the new model was rejected"),
    "promoted": N_("{study}: a new champion was promoted"),
    "drift": N_("{study}: the scored rows show drift"),
    "decayed": N_("{study}: the live score has decayed"),
}
_KINDS = {"failed": "failure", "promoted": "success"}
_LONGEST_CAUSE = 1500


@dataclass(frozen=True)
class Alert:
    event: Event
    subjects: list[str]
    """What it is about, such as a run or columns. It is sent only if one of them is news."""
    cause: str
    link: str


@contextmanager
def alerting(study: Study, run: str, resolver: Resolver, link: str | None = None) -> Iterator[None]:
    """Tell how the work inside the block ended: with an error, or with a verdict."""
    try:
        yield
    except Exception as error:
        alert_failure(study, run, error, resolver, link)
        raise
    alert_verdict(study, run, resolver, link)


def alert_verdict(study: Study, run: str, resolver: Resolver, link: str | None = None) -> None:
    """A held model is no event, and neither is a run that only repeats an earlier one."""
    with _harmless(study):
        result = _result(study, run) if study.notify else None
        if result and result.verdict and (outcome := result.verdict.outcome) != "held":
            version = _("Model version {version}.", version=str(result.model_version))
            cause = " ".join([version, final_score(result), *result.verdict.reasons])
            send(study, Alert(outcome, [run], cause, link or _link(study, run)), resolver)


def alert_failure(
    study: Study, run: str, error: object, resolver: Resolver, link: str | None = None
) -> None:
    """Airflow also fails the run of a rejected model, which has an alert of its own."""
    with _harmless(study):
        if study.notify and not _has_verdict(study, run):
            cause = str(error or "") or _("The task stopped without a message.")
            send(study, Alert("failed", [run], cause, link or _link(study, run)), resolver)


def alert_state(study: Study, alert: Alert, resolver: Resolver) -> None:
    """For what lasts, such as drift: a subject is news again only after it has been absent."""
    with _harmless(study):
        folder = StudyStore(study.name).place / "alerts" / alert.event
        for over in set(folder.names()) - set(map(_mark, alert.subjects)):
            (folder / over).remove()
        send(study, alert, resolver)


def send(study: Study, alert: Alert, resolver: Resolver) -> None:
    """The marks are claimed first, so that two tries cannot both send, and freed on a failure."""
    store = StudyStore(study.name)
    if not study.notify:
        store.lost_alert.remove()
    if not study.notify or alert.event not in study.notify.when or not alert.subjects:
        return
    folder, claimed = store.place / "alerts" / alert.event, []
    # An event is worth telling even when the storage that would remember it is what failed.
    news = False
    for mark in (folder / _mark(subject) for subject in alert.subjects):
        try:
            mark.write(now().encode(), exclusive=True)
            claimed.append(mark)
        except OSError as error:
            news |= not isinstance(error, FileExistsError)
    if not claimed and not news:
        return
    try:
        _deliver(addresses_of(study.notify, resolver), study.name, alert)
    except BaseException as error:
        for mark in claimed:
            mark.remove()
        with suppress(OSError):
            lost = LostAlert(time=datetime.now(UTC), event=alert.event, why=_why(error))
            save(store.lost_alert, lost)
        raise
    with suppress(OSError):
        store.lost_alert.remove()


def _deliver(addresses: list[str], study: str, alert: Alert) -> None:
    import apprise

    # Apprise's own warnings can quote the address.
    logging.getLogger("apprise").disabled = True
    services = apprise.Apprise()
    if not addresses or not services.add(list(addresses)):
        raise StudyError("its address is not a URL that Apprise knows.")
    body = f"{redact(alert.cause)[:_LONGEST_CAUSE]}\n{alert.link}"
    title, kind = _(_TITLES[alert.event], study=study), _KINDS.get(alert.event, "warning")
    # Stating that the body is plain text makes Apprise escape it for services that take markup.
    if not services.notify(body, title, apprise.NotifyType(kind), apprise.NotifyFormat.TEXT):
        raise RunError("the service could not be reached, or refused it.")


def addresses_of(notify: Notify, resolver: Resolver) -> list[str]:
    """A connection holds a whole URL in one of its fields, or is itself that URL."""
    if notify.connection is None:
        return [str(notify.url).strip()]
    # Airflow would take such a URL apart, which changes the case of a topic or a token in it.
    written = os.environ.get(f"AIRFLOW_CONN_{notify.connection.upper()}", "")
    written = written.strip().removeprefix("generic://")
    if re.match(r"(?!apprise:/+\?)\w+://", written):
        return [written]
    respelt = StudyError(
        f"Airflow may have changed the URL that connection '{notify.connection}' was made from. "
        "Make it a generic connection, with the whole URL as its password."
    )
    try:
        found = resolver(notify.connection)
    except StudyError:
        raise
    except ValueError:  # Airflow takes what follows a colon for a port
        raise respelt from None
    if config := found.query.get("config"):
        # The form that Airflow's own Apprise provider uses: one {"path": URL}, or a list of them.
        listed = ast.literal_eval(str(config))
        return [each["path"] for each in (listed if isinstance(listed, list) else [listed])]
    fields = (found.query.get("url"), found.password, found.host)
    if found.host and "://" in found.host and (found.port or found.database):
        scheme, _mark, host = found.host.partition("://")
        found = found.set(drivername=scheme, host=host)
    elif whole := [str(field) for field in fields if "://" in str(field)]:
        return whole[:1]
    host = found.host or ""
    if host == host.lower() and not ("." in host or found.port or host == "localhost"):
        raise respelt  # a topic or a token, which may have lost its capitals
    return [found.render_as_string(hide_password=False)]


@contextmanager
def _harmless(study: Study) -> Iterator[None]:
    try:
        with speaking(study.language):
            yield
    except Exception as error:
        log.warning("An alert about '%s' was not sent: %s", study.name, _why(error))


def _why(error: BaseException) -> str:
    """Only our own messages are known to hold no address."""
    return str(error) if isinstance(error, StudyError | RunError) else type(error).__name__


def _mark(subject: str) -> str:
    return hashlib.sha256(subject.encode()).hexdigest()[:24]


def _result(study: Study, run: str) -> Result | None:
    folder = RunFolder(StudyStore(study.name), run)
    return folder.result() if folder.has_done("register") else None


def _has_verdict(study: Study, run: str) -> bool:
    with suppress(OSError):
        return _result(study, StudyStore(study.name).answering_run(run)) is not None
    return False


def _link(study: Study, run: str) -> str:
    """The run's page in MLflow; or MLflow's front page, if it failed before it had one."""
    with suppress(OSError):
        ingested = Context(study.name, run, None).ingested
        return settings.mlflow_run_url(ingested.mlflow_experiment_id, ingested.mlflow_run_id)
    return settings.mlflow_page_url()
