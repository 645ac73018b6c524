"""Files on a disk or behind any fsspec URL. A reader sees all of a file, or no file."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from lacre.study.errors import RunError
from lacre.study.secrets import redact


class Unwritable(RunError, OSError):
    """The disk refuses a new file."""


class StoragePath:
    """A file or a folder."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.system, self.path = fsspec.url_to_fs(url, use_listings_cache=False)
        self.local = isinstance(self.system, LocalFileSystem)

    def __truediv__(self, name: str) -> "StoragePath":
        return StoragePath(f"{self.url}/{name}")

    def __str__(self) -> str:
        return self.path if self.local else redact(self.url)

    def exists(self) -> bool:
        return self.system.exists(self.path)

    def names(self) -> list[str]:
        """What a folder holds, in order, without writes that are under way."""
        try:
            paths = self.system.ls(self.path, detail=False)
        except (FileNotFoundError, NotADirectoryError):
            return []
        names = {
            path.rstrip("/").rpartition("/")[2] for path in paths if path.rstrip("/") != self.path
        }
        return sorted(name for name in names if not name.startswith("."))

    def changed(self) -> datetime | None:
        """When a file in this folder, or below it, was last written."""
        return max(map(self.system.modified, self.system.find(self.path)), default=None)

    def read(self) -> bytes:
        return self.system.cat_file(self.path)

    def write(self, content: bytes, *, exclusive: bool = False) -> None:
        with self.writing(exclusive=exclusive) as draft:
            draft.write_bytes(content)

    @contextmanager
    def writing(self, *, exclusive: bool = False) -> Iterator[Path]:
        """A local draft, published whole when the block ends well.

        With `exclusive`, the first writer wins and the others get `FileExistsError`. A disk gives
        that by a hard link; an object store, which has no rename, by a conditional upload.
        """
        folder = Path(self.path).parent if self.local else Path(tempfile.gettempdir())
        draft = folder / f".{uuid.uuid4().hex}{Path(self.path).suffix}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.touch()
        except OSError as error:
            raise Unwritable(f"nothing can be written in {folder}: {error.strerror}.") from None
        try:
            yield draft
            if self.local:
                with draft.open("rb") as file:
                    os.fsync(file.fileno())
                (os.link if exclusive else os.replace)(draft, self.path)
            elif exclusive:
                self._create(draft.read_bytes())
            else:
                self.system.put_file(str(draft), self.path)
        finally:
            draft.unlink(missing_ok=True)

    def remove(self) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            self.system.rm(self.path, recursive=True)

    def _create(self, content: bytes) -> None:
        try:
            self.system.pipe_file(self.path, content, mode="create")
        except OSError as error:
            # Stores word the refusal differently, and s3fs knows only Amazon's wording.
            if self.exists():
                raise FileExistsError(self.path) from error
            raise
