"""Fetching an http or https address into a file.

The standard library's client sends a query string exactly as it is given, which signed links need,
follows the proxy settings, and writes no address into a log.
"""

import base64
import gzip
import http.client
import re
import sys
import time
import urllib.error
import urllib.request
import zlib
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import parse_qs, quote, unquote, urlsplit

from lacre.reading.formats import READERS
from lacre.reading.sizes import unpacked_blocks
from lacre.study.errors import RunError, StudyError
from lacre.study.language import _
from lacre.study.secrets import redact, scrub, split_login
from lacre.version import __version__

SILENT_SECONDS = 120
"""How long a server may send nothing. A download that keeps moving may take any time."""
PROGRESS_SECONDS = 3.0
_SUFFIXES = {*READERS, ".gz", ".zip"}
_BY_CONTENT_TYPE = {
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/vnd.apache.parquet": ".parquet",
    "application/json": ".json",
    "application/x-ndjson": ".jsonl",
    "application/zip": ".zip",
    "application/gzip": ".csv.gz",
}


class _Login(urllib.request.BaseHandler):
    """Sends the address's login to its own server, and to no other that it redirects to."""

    def __init__(self, address: str, login: str) -> None:
        self.server = urlsplit(address)[:2]
        pair = unquote(login if ":" in login else f"{login}:")
        self.header = f"Basic {base64.b64encode(pair.encode()).decode()}"

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        if urlsplit(request.full_url)[:2] == self.server:
            request.add_unredirected_header("Authorization", self.header)
        return request

    https_request = http_request


def download(url: str, target: Path) -> str:
    """Returns the file's name, with a suffix that tells its format as well as anything does."""
    address, login = split_login(url)
    # Only what no request may hold is escaped, such as spaces and accents.
    address = re.sub(r"[^!-~]+", lambda found: quote(found[0]), address)
    opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
    opener.addheaders = [("User-Agent", f"lacre/{__version__}")]
    try:
        if login:
            opener.add_handler(_Login(address, login))
        with opener.open(address, timeout=SILENT_SECONDS) as reply, target.open("wb") as out:
            name = _name(reply, address)
            _save(reply, out, name)
        if "gzip" in reply.headers.get("Content-Encoding", "").lower():
            name = _decode(target, name)
    except urllib.error.HTTPError as error:
        error.close()
        if error.code in (404, 410):
            raise StudyError(f"no file is at '{redact(url)}'.") from None
        passing = error.code >= 500 or error.code in (408, 429)
        raise _failure(url, f"the server answered {error.code}, {error.reason}", passing) from None
    except StudyError:
        raise
    except (ValueError, http.client.InvalidURL):
        raise _failure(url, "it is not a valid address", False) from None
    except (OSError, EOFError, zlib.error, http.client.HTTPException) as error:
        raise _failure(url, str(getattr(error, "reason", error)), True) from None
    if _start(target).lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise StudyError(
            f"'{redact(url)}' is a web page, not a table. Use the address behind its download "
            "button, and check that it opens without signing in."
        )
    return name


def _failure(url: str, why: str, passing: bool) -> Exception:
    """What may pass is retried."""
    message = f"'{redact(url)}' could not be fetched: {scrub(why, url)}."
    return RunError(message) if passing else StudyError(message)


def _name(reply: http.client.HTTPResponse, address: str) -> str:
    given = (reply.headers.get_filename() or "").replace("\\", "/")
    paths = [given, *(unquote(urlsplit(each).path) for each in (address, reply.url))]
    names = [PurePosixPath(path).name for path in paths]
    if known := [name for name in names if PurePosixPath(name).suffix.lower() in _SUFFIXES]:
        return known[0]
    query = parse_qs(urlsplit(address).query)
    asked = [f".{value.lower()}" for key in ("format", "output") for value in query.get(key, [])]
    suffixes = [each for each in asked if each in _SUFFIXES]
    suffix = next(iter(suffixes), _BY_CONTENT_TYPE.get(reply.headers.get_content_type(), ".csv"))
    return f"{names[1] or 'download'}{suffix}"


def _save(reply: http.client.HTTPResponse, out: IO[bytes], name: str) -> None:
    size, shown = reply.length, time.monotonic()
    while block := reply.read1(1 << 20):
        out.write(block)
        if time.monotonic() - shown >= PROGRESS_SECONDS:
            shown = time.monotonic()
            sys.stderr.write(f"{_progress(name, out.tell(), size)}\n")
    if size is not None and out.tell() < size:
        raise EOFError(f"the connection broke after {out.tell():,} of {size:,} bytes")


def _progress(name: str, done: int, size: int | None) -> str:
    if size is None:
        return _("Downloading {name}: {done} MB so far.", name=name, done=done / 1e6)
    return _(
        "Downloading {name}: {done} of {size} MB.", name=name, done=done / 1e6, size=size / 1e6
    )


def _decode(target: Path, name: str) -> str:
    packed = target.rename(target.with_name("encoded"))
    with gzip.open(packed) as stream, target.open("wb") as out:
        out.writelines(unpacked_blocks(stream, packed.stat().st_size))
    packed.unlink()
    # Some servers call the packing of a .gz file its encoding.
    unpacked = name.lower().endswith(".gz") and not _start(target).startswith(b"\x1f\x8b")
    return name[:-3] if unpacked else name


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(200)
