"""Frozen records as data: JSON, one file of arrays, and the boosters' own files.

A record is tagged with the name of its class, so its file can move. Reading builds records of the
model's own packages and nothing else. Only a field marked `may_pickle` can hold anything more.
"""

import datetime
import hashlib
import importlib
import json
import math
import pkgutil
import zlib
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from lacre.columns.errors import StudyError

PACKAGES = ("columns", "model")
_CONTENTS, _ARRAYS = "contents.json", "arrays.bin"
_ALIGNMENT = 64
_COLLECTIONS = {kind.__name__: kind for kind in (tuple, set, frozenset)}
_MATRICES = {kind.__name__: kind for kind in (sparse.csr_array, sparse.csr_matrix)}
_TIMES: dict[str, Any] = {"date": datetime.date, "datetime": datetime.datetime}


class Damaged(ValueError):
    pass


@cache
def record_classes() -> dict[str, type]:
    """Every class that can be stored, by its tag."""
    root, found = __name__.partition(".")[0], dict[str, Any]()
    for package in (importlib.import_module(f"{root}.{name}") for name in PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            for name, each in vars(importlib.import_module(module.name)).items():
                own = isinstance(each, type) and each.__module__ == module.name
                if own and is_dataclass(each) and found.setdefault(name, each) is not each:
                    raise TypeError(f"two classes that can be stored are named {name}")
    return found


def write(value: object, folder: Path, pickle: Callable[[object], bytes]) -> set[type]:
    """Returns the classes of the records that it wrote."""
    writer = _Writer(pickle)
    contents = writer.encode(value)
    files = {_ARRAYS: writer.arrays, **writer.files}
    checksums = {name: zlib.crc32(content) for name, content in files.items()}
    text = json.dumps({"files": checksums, "value": contents}, allow_nan=False)
    folder.mkdir(parents=True)
    for name, content in {**files, _CONTENTS: text.encode()}.items():
        (folder / name).write_bytes(content)
    return writer.classes


def read(folder: Path, unpickle: Callable[[bytes], object]) -> Any:
    contents = json.loads((folder / _CONTENTS).read_bytes())
    files = {name: (folder / Path(name).name).read_bytes() for name in contents["files"]}
    for name, content in files.items():
        if zlib.crc32(content) != contents["files"][name]:
            raise Damaged(f"{name} is not as it was written")
    return _Reader(files, unpickle).decode(contents["value"])


class _Writer:
    """Plain values and lists stay as they are. Anything else becomes `{tag: content}`."""

    def __init__(self, pickle: Callable[[object], bytes]) -> None:
        self.pickle, self.arrays = pickle, bytearray()
        self.files: dict[str, bytes | bytearray] = {}
        self.classes: set[type] = set()
        self.starts: dict[bytes, int] = {}

    def encode(self, value: Any, suffix: str = ".bin") -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return value
        if kind is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if kind is list:
            return [each if type(each) is str else self.encode(each) for each in value]
        if kind is dict:
            return {"dict": [self.encode(list(value)), self.encode(list(value.values()))]}
        if kind is bytes:
            return {"file": self._file(value, suffix)}
        if kind in _COLLECTIONS.values():
            return {kind.__name__: self.encode(list(value))}
        if kind is np.ndarray or isinstance(value, np.generic):
            return {"array" if kind is np.ndarray else "scalar": self._array(np.asarray(value))}
        if kind in _MATRICES.values():
            parts = [(value.data, value.indices, value.indptr), value.shape]
            return {kind.__name__: self.encode(parts)}
        if kind in _TIMES.values():
            return {kind.__name__: value.isoformat()}
        if kind is pd.Timestamp:
            return {"timestamp": self.encode([value.to_datetime64(), value.tz and str(value.tz)])}
        if isinstance(value, datetime.timedelta):
            return {"duration": self._array(np.asarray(pd.Timedelta(value).to_timedelta64()))}
        if not _is_record(value):
            raise TypeError(f"a model cannot hold {kind.__module__}.{kind.__qualname__}")
        self.classes.add(kind)
        return {kind.__name__: {each.name: self._field(value, each) for each in fields(value)}}

    def _field(self, record: Any, field: Any) -> Any:
        value = getattr(record, field.name)
        if field.metadata.get("may_pickle") and not _is_record(value):
            return {"pickle": self._file(self.pickle(value), ".pkl")}
        return self.encode(value, getattr(record, "suffix", ".bin"))

    def _file(self, content: bytes, suffix: str) -> str:
        self.files[name := f"{len(self.files)}{suffix}"] = content
        return name

    def _array(self, array: np.ndarray) -> list[Any]:
        if array.dtype.kind in "OVT":
            raise TypeError(f"a model cannot hold an array of {array.dtype}")
        order, content = "F" if array.flags.fnc else "C", array.tobytes("A")
        # The members of a blend repeat large arrays, such as a text's vocabulary.
        if (start := self.starts.get(key := hashlib.sha256(content).digest())) is None:
            self.arrays += bytes(-len(self.arrays) % _ALIGNMENT)
            start = self.starts[key] = len(self.arrays)
            self.arrays += content
        return [list(array.shape), array.dtype.str, start, order]


class _Reader:
    def __init__(self, files: dict[str, bytes], unpickle: Callable[[bytes], object]) -> None:
        self.files, self.unpickle = files, unpickle

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [each if type(each) is str else self.decode(each) for each in value]
        if not isinstance(value, dict):
            return value
        [(tag, content)] = value.items()
        if isinstance(content, dict):
            return self._record(tag, content)
        content = self.decode(content)
        match tag:
            case "float":
                return float(content)
            case "dict":
                return dict(zip(*content, strict=True))
            case "file":
                return self.files[content]
            case "pickle":
                return self.unpickle(self.files[content])
            case "array":
                return self._array(*content)
            case "scalar":
                return self._array(*content)[()]
            case "timestamp":
                moment, zone = pd.Timestamp(content[0]), content[1]
                return moment.tz_localize("UTC").tz_convert(zone) if zone else moment
            case "duration":
                return pd.Timedelta(self._array(*content)[()])
        if tag in _MATRICES:
            return _MATRICES[tag](*content, copy=True)
        return _TIMES[tag].fromisoformat(content) if tag in _TIMES else _COLLECTIONS[tag](content)

    def _record(self, tag: str, content: dict[str, Any]) -> Any:
        kind = record_classes().get(tag)
        if kind is None or set(content) - {each.name for each in fields(kind)}:
            raise StudyError(f"the model holds a {tag} from a newer Lacre. Upgrade Lacre.")
        return kind(**{name: self.decode(each) for name, each in content.items()})

    def _array(self, shape: list[int], dtype: str, start: int, order: Any) -> np.ndarray:
        cells = np.frombuffer(self.files[_ARRAYS], dtype, math.prod(shape), start)
        return cells.reshape(shape, order=order)


def _is_record(value: object) -> bool:
    return record_classes().get(type(value).__name__) is type(value)
