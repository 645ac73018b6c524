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
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import fsspec

from lacre.columns.errors import StudyError, did_you_mean, listing
from lacre.study.errors import RunError
from lacre.study.limits import check_unpacked, unpacked_blocks
from lacre.study.secrets import redact, scrub
from lacre.study.sections.data import TABLE_SUFFIXES

_ARCHIVES = (".zip", ".gz")
# An archive often holds notes, or its table again for another program. In this order, such
# members count only if nothing else is left.
_PASSED_OVER = (
    (".txt",),
    (".json", ".db", ".duckdb"),
    (".rds", ".rdata", ".rda", ".sas7bdat", ".xpt", ".dbf", ".feather", ".arrow", ".sqlite"),
)


@dataclass(frozen=True)
class File:
    name: str
    path: Path
    format: str | None = None
    """The study's word for it, which counts for more than the name."""

    @property
    def suffix(self) -> str:
        return PurePosixPath(f"_.{self.format}" if self.format else self.name).suffix.lower()


def files_of(source: str, folder: Path, stated: str | None = None) -> Iterator[File]:
    """Each file in order of name. A downloaded or unpacked one lasts until the next is asked for.

    A `stated` format is that of the table, inside any archive, unless it names the archive.
    """
    inside = re.fullmatch(r"([^?]*?\.zip)/(.+)", source, re.IGNORECASE)
    source, members = inside.groups() if inside else (source, None)
    archive = stated if stated and f".{stated}".endswith(_ARCHIVES) else None
    with tempfile.TemporaryDirectory(prefix="lacre-") as scratch:
        fetched = _fetch(source, Path(scratch)) if "://" in source else _find(source, folder)
        for file in fetched:
            try:
                for each in _unpack(replace(file, format=archive), members, Path(scratch), stated):
                    yield each if archive else replace(each, format=stated)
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
        near = [
            each.name for each in path.parent.glob("*") if each.suffix.lower() in TABLE_SUFFIXES
        ]
        hint = did_you_mean(path.name, near) if near else ""
        raise StudyError(f"no file matches '{source}' in {folder}. {hint}".strip())
    return [File(path.name, path) for path in paths]


def _fetch(url: str, scratch: Path) -> Iterator[File]:
    if url.lower().startswith(("http://", "https://")):
        from lacre.reading.downloads import download  # httpx is slow to import

        yield File(download(url, scratch / "download"), scratch / "download")
        return
    try:
        system, path = fsspec.url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise StudyError(f"'{redact(url)}' cannot be opened: {scrub(str(error), url)}") from None
    try:
        paths = sorted(system.glob(path)) if glob.has_magic(path) else [path]
        if not paths:
            raise FileNotFoundError
        for each in paths:
            system.get_file(each, str(scratch / "download"))
            name = PurePosixPath(each).name
            yield File(name if PurePosixPath(name).suffix else f"{name}.csv", scratch / "download")
    except FileNotFoundError:
        raise StudyError(f"no file is at '{redact(url)}'.") from None
    except Exception as error:
        refused = isinstance(error, PermissionError) or getattr(error, "status", 0) in (401, 403)
        message = f"'{redact(url)}' could not be fetched: {scrub(str(error), url)}"
        raise (StudyError if refused else RunError)(message) from None


def _unpack(file: File, members: str | None, scratch: Path, stated: str | None) -> Iterator[File]:
    packed, target = file.path.stat().st_size, scratch / "unpacked"
    if file.suffix == ".gz":
        with gzip.open(file.path) as stream, target.open("wb") as out:
            out.writelines(unpacked_blocks(stream, packed))
        name = re.sub(r"\.gz$", "", file.name, flags=re.IGNORECASE)
        yield File(
            name if PurePosixPath(name).suffix and not file.format else f"{name}.csv", target
        )
    elif file.suffix == ".zip":
        with zipfile.ZipFile(file.path) as archive:
            chosen = _members(archive, file.name, members, stated)
            check_unpacked(sum(member.file_size for member in chosen), packed)
            for member in chosen:
                with archive.open(member) as packed_table, target.open("wb") as out:
                    shutil.copyfileobj(packed_table, out)
                yield File(f"{file.name}/{member.filename}", target)
    else:
        yield file


def _members(
    archive: zipfile.ZipFile, name: str, pattern: str | None, stated: str | None
) -> list[zipfile.ZipInfo]:
    files = {
        member.filename: member
        for member in sorted(archive.infolist(), key=lambda member: member.filename)
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    }
    tables = {
        n: each for n, each in files.items() if PurePosixPath(n).suffix.lower() in TABLE_SUFFIXES
    }
    if stated and stated != "zip" and (pattern or not tables):
        tables = files
    chosen = fnmatch.filter(tables, pattern or "*")
    if not pattern:
        chosen = [each for each in chosen if each.lower().endswith(f".{stated}")] or chosen
        for suffixes in _PASSED_OVER:
            chosen = [each for each in chosen if not each.lower().endswith(suffixes)] or chosen
    if not chosen or (len(chosen) > 1 and not pattern):
        raise StudyError(
            f"the archive holds {listing(tables) or 'no table'}. Say which to read, as in "
            f"'{name}/{next(iter(tables), 'table.csv')}' or '{name}/*.csv'."
        )
    if any(tables[each].flag_bits & 1 for each in chosen):
        raise StudyError("the archive needs a password; unpack it first.")
    return [tables[each] for each in chosen]
