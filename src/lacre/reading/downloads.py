"""Fetching an http or https address into a file."""

import logging
import ssl
import sys
import time
from email.message import Message
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import httpx

from lacre.columns.errors import StudyError
from lacre.study.errors import RunError
from lacre.study.language import _
from lacre.study.limits import check_unpacked
from lacre.study.secrets import redact, scrub, split_login
from lacre.study.sections.data import TABLE_SUFFIXES
from lacre.version import __version__

SILENT_SECONDS = 120
"""How long a server may send nothing. A download that keeps moving may take any time."""
PROGRESS_SECONDS = 3.0
_SUFFIXES = {*TABLE_SUFFIXES, ".gz", ".zip"}
_BY_CONTENT_TYPE = {
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/vnd.apache.parquet": ".parquet",
    "application/json": ".json",
    "application/x-ndjson": ".jsonl",
    "application/zip": ".zip",
    "application/gzip": ".csv.gz",
}


def download(url: str, target: Path) -> str:
    """Returns the file's name, with a suffix that tells its format as well as anything does."""
    address, login = split_login(url)
    user, _colon, password = (login or "").partition(":")
    # These would log each address and header in full, with any signature in them.
    for library in ("httpx", "httpcore"):
        logging.getLogger(library).setLevel(logging.WARNING)
    try:
        with httpx.stream(
            "GET",
            address,
            auth=(unquote(user), unquote(password)) if login else None,
            headers={"User-Agent": f"lacre/{__version__}"},
            timeout=SILENT_SECONDS,
            follow_redirects=True,
            verify=ssl.create_default_context(),  # the system's authorities, a company's included
        ) as reply:
            if (status := reply.status_code) in (404, 410):
                raise StudyError(f"no file is at '{redact(url)}'.")
            if not reply.is_success:
                why = f"the server answered {status}, {reply.reason_phrase}"
                raise _failure(url, why, status >= 500 or status in (408, 429))
            name = _name(reply, httpx.URL(address))
            _save(reply, target, name)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
        raise _failure(url, "it is not a valid address", False) from None
    except (httpx.HTTPError, ImportError) as error:  # a SOCKS proxy needs another package
        raise _failure(url, str(error), isinstance(error, httpx.TransportError)) from None
    with target.open("rb") as file:
        start = file.read(200)
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise StudyError(
            f"'{redact(url)}' is a web page, not a table. Use the address behind its download "
            "button, and check that it opens without signing in."
        )
    # Some servers call the packing of a .gz file its encoding, so that it arrives unpacked.
    return name[:-3] if name.lower().endswith(".gz") and start[:2] != b"\x1f\x8b" else name


def _failure(url: str, why: str, passing: bool) -> Exception:
    """What may pass is retried."""
    message = f"'{redact(url)}' could not be fetched: {scrub(why, url)}."
    return RunError(message) if passing else StudyError(message)


def _name(reply: httpx.Response, address: httpx.URL) -> str:
    headers = Message()
    for key in ("Content-Disposition", "Content-Type"):
        headers[key] = reply.headers.get(key, "")
    paths = [(headers.get_filename() or "").replace("\\", "/"), address.path, reply.url.path]
    names = [PurePosixPath(path).name for path in paths]
    if known := [name for name in names if PurePosixPath(name).suffix.lower() in _SUFFIXES]:
        return known[0]
    asked = [f".{address.params.get(key, '').lower()}" for key in ("format", "output")]
    suffixes = [each for each in asked if each in _SUFFIXES]
    suffix = next(iter(suffixes), _BY_CONTENT_TYPE.get(headers.get_content_type(), ".csv"))
    return f"{names[1] or 'download'}{suffix}"


def _save(reply: httpx.Response, target: Path, name: str) -> None:
    size, shown = int(reply.headers.get("Content-Length", 0)), time.monotonic()
    with target.open("wb") as out:
        for block in reply.iter_bytes():
            out.write(block)
            check_unpacked(out.tell(), reply.num_bytes_downloaded)
            if time.monotonic() - shown >= PROGRESS_SECONDS:
                shown = time.monotonic()
                sys.stderr.write(f"{_progress(name, reply.num_bytes_downloaded, size)}\n")


def _progress(name: str, done: int, size: int) -> str:
    if not size:
        return _("Downloading {name}: {done} MB so far.", name=name, done=done / 1e6)
    return _(
        "Downloading {name}: {done} of {size} MB.", name=name, done=done / 1e6, size=size / 1e6
    )
