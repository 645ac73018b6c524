"""The one guard of every command that writes a file: an output is never one of the inputs."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from fsspec.core import split_protocol
from fsspec.utils import glob_translate

from lacre.columns.errors import StudyError
from lacre.records import settings
from lacre.study.schema import Study
from lacre.study.secrets import redact

_SAME_STORE = {"s3a": "s3", "gs": "gcs"}


def protect_inputs(
    study: Study, *outputs: str | os.PathLike[str], reading: str | None = None
) -> None:
    """Refuse an output that is an input, or that would become one the next time a glob is read.

    `reading` is one more source, given on the command line. It and the outputs start from the
    working folder; the study's own sources start from the study's folder.
    """
    inputs = [(role, _located(source, study.folder)) for role, source in _sources(study)]
    if reading:
        inputs.append((f"the rows to score, '{redact(reading)}'", _located(reading, Path.cwd())))
    for kept in ("runs/*/*", "ledger/*", "scores/*/*"):
        stored = _located(f"{settings.storage_url()}/{study.name}/{kept}", Path.cwd())
        inputs.append(("the study's stored runs", stored))
    for output in (os.fspath(each) for each in outputs):
        place = _located(output, Path.cwd())
        for role, source in inputs:
            if _covers(source, place):
                raise StudyError(
                    f"'{redact(output)}' holds the data, or would be read as data: it belongs to "
                    f"{role}. Nothing was written; choose another name or another folder."
                )


def _sources(study: Study) -> Iterator[tuple[str, str]]:
    if study.file:
        yield "the study itself", str(study.file)
    named = [
        (key if "join" in key else f"{key}.source", each.source)
        for key, each in study.readings.items()
    ]
    named += [("score.source", study.score.source)] if study.score else []
    for key, source in named:
        if isinstance(source, str):
            yield f"{key}, '{redact(source)}'", source


def _located(source: str, folder: Path) -> tuple[Path, str] | str:
    """A folder of this disk with a path or glob that starts from it; or a URL without its login."""
    source = re.sub(r"(?i)(\.zip)/.+", r"\1", source)
    protocol, path = split_protocol(source)
    if protocol in (None, "file", "local"):
        return folder, str(Path(path).expanduser())
    return f"{_SAME_STORE.get(protocol, protocol)}://{re.sub(r'^[^/]*@', '', path)}"


def _covers(source: tuple[Path, str] | str, output: tuple[Path, str] | str) -> bool:
    if isinstance(source, str) or isinstance(output, str):
        urls = isinstance(source, str) and isinstance(output, str)
        return urls and (source == output or _matches(str(source), str(output)))
    folder, pattern = source
    path = output[0] / output[1]
    if _same_file(folder / pattern, path):
        return True
    if not glob.has_magic(pattern) or (folder / pattern).exists():
        return False
    # Any folder on the way may be a link, so the rest of the glob is tried from each of them.
    parts = Path(pattern).parts
    forms = {path.resolve(), path.parent.resolve() / path.name}
    for cut in range(len(parts)):
        rest = "/".join(parts[cut:])
        for start in _found(Path(*parts[:cut]), folder) if cut else [folder]:
            inside = [form for form in forms if form.is_relative_to(start.resolve())]
            if any(_matches(rest, form.relative_to(start.resolve()).as_posix()) for form in inside):
                return True
    return any(_same_file(match, path) for match in _found(Path(pattern), folder))


def _found(pattern: Path, folder: Path) -> list[Path]:
    if not glob.has_magic(str(pattern)):
        return [folder / pattern]
    return [folder / name for name in glob.glob(str(pattern), root_dir=folder, recursive=True)]  # noqa: PTH207


def _matches(pattern: str, name: str) -> bool:
    # Within a name, as in "a**.csv", two stars mean what one does.
    pattern = re.sub(r"(?<=[^/*])\*{2,}|\*{2,}(?=[^/*])", "*", pattern)
    return re.match(glob_translate(pattern), name) is not None


def _same_file(one: Path, other: Path) -> bool:
    """Whether the paths are one file, allowing for links and for disks that ignore letter case."""
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()
