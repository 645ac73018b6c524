"""From a path, glob or URL to plain files on this disk."""

import fnmatch
import glob
import gzip
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import unquote, urlsplit

import fsspec

from lacre.reading.formats import READERS, check_unpacked
from lacre.study.errors import RunError, StudyError, did_you_mean, listing
from lacre.study.secrets import redact, scrub


@dataclass(frozen=True)
class File:
    name: str
    path: Path

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def files_of(source: str, folder: Path) -> Iterator[File]:
    """Each file in order of name. A downloaded or unpacked one lasts until the next is asked for."""
    inside = re.fullmatch(r"(.*?\.zip)/(.+)", source, re.IGNORECASE)
    source, members = inside.groups() if inside else (source, None)
    with tempfile.TemporaryDirectory(prefix="lacre-") as scratch:
        fetched = _download(source, Path(scratch)) if "://" in source else _find(source, folder)
        for file in fetched:
            try:
                yield from _unpack(file, members, Path(scratch) / "unpacked")
            except (zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise StudyError(f"{file.name}: the archive is damaged ({error}).") from None
            except StudyError as error:
                raise StudyError(f"{file.name}: {error}") from None


def _find(source: str, folder: Path) -> list[File]:
    path = folder / Path(source).expanduser()
    if path.is_dir():
        raise StudyError(
            f"'{source}' is a folder; name its files, as in '{source.rstrip('/')}/*.csv'."
        )
    paths = [path]
    if not path.exists():
        matches = glob.glob(str(Path(source).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
        # Excel keeps a lock file, "~$name", beside a workbook that is open.
        paths = [folder / m for m in sorted(matches) if (folder / m).is_file() and "~$" not in m]
    if not paths:
        near = [each.name for each in path.parent.glob("*") if each.suffix.lower() in READERS]
        hint = did_you_mean(path.name, near) if near else ""
        raise StudyError(f"no file matches '{source}' in {folder}. {hint}".strip())
    return [File(path.name, path) for path in paths]


def _download(url: str, scratch: Path) -> Iterator[File]:
    web = url.startswith(("http://", "https://"))
    try:
        system, path = fsspec.url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise StudyError(f"'{redact(url)}' cannot be opened: {scrub(str(error), url)}") from None
    try:
        paths = sorted(system.glob(path)) if not web and glob.has_magic(path) else [path]
        if not paths:
            raise FileNotFoundError
        for each in paths:
            system.get_file(each, str(scratch / "download"))
            name = PurePosixPath(unquote(urlsplit(each).path) if web else each).name
            yield File(name if PurePosixPath(name).suffix else f"{name}.csv", scratch / "download")
    except FileNotFoundError:
        raise StudyError(f"no file is at '{redact(url)}'.") from None
    except Exception as error:
        refused = isinstance(error, PermissionError) or getattr(error, "status", 0) in (401, 403)
        message = f"'{redact(url)}' could not be fetched: {scrub(str(error), url)}"
        raise (StudyError if refused else RunError)(message) from None


def _unpack(file: File, members: str | None, target: Path) -> Iterator[File]:
    packed = file.path.stat().st_size
    if file.suffix == ".gz":
        with gzip.open(file.path) as stream, target.open("wb") as out:
            while block := stream.read(1 << 22):
                check_unpacked(out.tell() + len(block), packed)
                out.write(block)
        name = file.name[:-3]
        yield File(name if PurePosixPath(name).suffix else f"{name}.csv", target)
    elif file.suffix == ".zip":
        with zipfile.ZipFile(file.path) as archive:
            chosen = _members(archive, file.name, members)
            check_unpacked(sum(member.file_size for member in chosen), packed)
            for member in chosen:
                _copy(archive.open(member), target)
                yield File(f"{file.name}/{member.filename}", target)
    else:
        yield file


def _copy(stream: IO[bytes], target: Path) -> None:
    with stream, target.open("wb") as out:
        shutil.copyfileobj(stream, out)


def _members(archive: zipfile.ZipFile, name: str, pattern: str | None) -> list[zipfile.ZipInfo]:
    tables = {
        member.filename: member
        for member in sorted(archive.infolist(), key=lambda member: member.filename)
        if PurePosixPath(member.filename).suffix.lower() in READERS
        and not PurePosixPath(member.filename).name.startswith(".")
    }
    chosen = fnmatch.filter(tables, pattern or "*")
    if not pattern:
        chosen = [each for each in chosen if not each.lower().endswith(".txt")] or chosen
    if not chosen or (len(chosen) > 1 and not pattern):
        raise StudyError(
            f"the archive holds {listing(tables) or 'no table'}. Say which to read, as in "
            f"'{name}/{next(iter(tables), 'table.csv')}' or '{name}/*.csv'."
        )
    if any(tables[each].flag_bits & 1 for each in chosen):
        raise StudyError("the archive needs a password; unpack it first.")
    return [tables[each] for each in chosen]
