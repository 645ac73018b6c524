"""A study file to a `Study`."""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.tokens import AliasToken

from lacre.columns.errors import StudyError
from lacre.study import limits
from lacre.study.encodings import detect_encoding
from lacre.study.schema import Study
from lacre.study.secrets import redact


def load_study(path: Path) -> Study:
    if not path.is_file():
        raise StudyError("there is no such study file. `lacre init` writes one.")
    if path.stat().st_size > limits.STUDY_BYTES:
        raise StudyError(f"a study file may hold {limits.STUDY_BYTES:,} bytes. Is this the data?")
    raw = path.read_bytes()
    if (encoding := detect_encoding(raw)) is None:
        raise StudyError("the file is not text. A study is YAML, saved as UTF-8.")
    text = raw.decode(encoding).removeprefix("\ufeff")
    keys = _parse(text)
    if not isinstance(keys, dict):
        raise StudyError("a study is a list of keys, such as `data:` and `target:`.")
    keys = {str(key): value for key, value in keys.items()}
    study = Study(**{**keys, "name": keys.get("name") or name_for(path)})
    study._file, study._text = path.resolve(), text
    return study


def name_for(path: Path) -> str:
    """The name of a study that gives none."""
    return re.sub(r"[^\w.-]+|\.{2,}", "_", path.stem).lstrip(".-")[:100]


def _parse(text: str) -> Any:
    try:
        aliases = 0
        if text.count("*") > limits.STUDY_ALIASES:
            aliases = sum(isinstance(t, AliasToken) for t in YAML(typ="safe", pure=True).scan(text))
        if aliases > limits.STUDY_ALIASES:
            raise StudyError(f"a study may use {limits.STUDY_ALIASES} YAML aliases, not {aliases}.")
        # Measured before it is built, because building already copies whatever `<<` merges.
        _bound_expansion(YAML(typ="safe", pure=True).compose(text))
        return YAML(typ="safe", pure=True).load(text)
    except RecursionError:
        raise StudyError(f"a study may nest {limits.STUDY_DEPTH} levels deep.") from None
    except StudyError:
        raise
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = redact(str(getattr(error, "problem", None) or error))
        if "'@'" in problem or "'%'" in problem:
            problem += "; put the value in quotes"
        where = f"line {mark.line + 1}" if mark else "the file"
        raise StudyError(f"{where} is not valid YAML: {problem}.") from None


def _bound_expansion(root: Node | None) -> None:
    """Refuse YAML whose aliases expand to too many values, or refer to themselves."""
    level, count = [root], 0
    for _ in range(limits.STUDY_DEPTH):
        below: list[Node | None] = []
        for node in level:
            below += _children(node)
            if count + len(below) > limits.STUDY_VALUES:
                raise StudyError(f"the YAML aliases expand past {limits.STUDY_VALUES:,} values.")
        level, count = below, count + len(below)
    if level:
        raise StudyError(f"a study may nest {limits.STUDY_DEPTH} levels deep, aliases included.")


def _children(node: Node | None) -> list[Node]:
    if not isinstance(node, MappingNode):
        return node.value if isinstance(node, SequenceNode) else []
    for key, _ in node.value:
        if not isinstance(key, ScalarNode):
            raise StudyError(
                f"line {key.start_mark.line + 1} has a list or a mapping where a key should be. "
                "Give each key its own entry, or put the key in quotes."
            )
    return [value for _, value in node.value]
