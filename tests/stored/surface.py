"""Everything that a user's program may rely on, as lists of plain statements."""

import dataclasses
import inspect
import re
import typing
from pathlib import Path

import typer

import lacre
from lacre.cli.main import app

RETURNING_RECORDS = ("run", "check", "score", "history", "promote", "rollback")


def signatures():
    for name in lacre.__all__:
        yield name
        value = getattr(lacre, name)
        if not (inspect.isfunction(value) or dataclasses.is_dataclass(value)):
            continue
        parameters = inspect.signature(value).parameters.values()
        needed = [each.name for each in parameters if each.default is each.empty]
        yield f"{name} needs {needed}"
        for place, each in enumerate(parameters):
            yield f"{name} takes {each.name}"
            if each.kind is each.POSITIONAL_OR_KEYWORD:
                yield f"{name} takes {each.name} at position {place}"
            if isinstance(each.default, bool | int | str):
                yield f"{name} takes {each.name}={each.default!r} by default"
    for name in ("entry", "final", "final_baseline", "_repr_html_"):
        if hasattr(lacre.Result, name):
            yield f"Result.{name}"


def flags():
    root = typer.main.get_command(app)
    for name, command in {"": root, **root.commands}.items():
        name = f"lacre {name}".strip()
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        yield f"{name} needs {[each.name for each in command.params if each.required]}"
        yield from (f"{name} takes {each.name} at {place}" for place, each in enumerate(arguments))
        for option in command.params:
            yield from (f"{name} {flag}" for flag in option.opts if option not in arguments)


def keys(model, label, mode):
    """Each key's path, and each word that a key allows."""
    schema = model.model_json_schema(mode=mode)

    def walk(node, path, seen):
        if not isinstance(node, dict) or node.get("$ref") in seen:
            return
        if "$ref" in node:
            target = schema["$defs"][node["$ref"].rpartition("/")[2]]
            yield from walk(target, path, {*seen, node["$ref"]})
        for word in node.get("enum", [node["const"]] if "const" in node else []):
            yield f"{path} = {word}"
        for name, inner in node.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from walk(inner, f"{path}.{name}", seen)
        others = [*node.get("anyOf", []), *node.get("oneOf", [])]
        for inner in (*others, node.get("items"), node.get("additionalProperties")):
            yield from walk(inner, path, seen)

    return walk(schema, label, set())


def fields():
    for name in RETURNING_RECORDS:
        record = typing.get_type_hints(getattr(lacre, name))["return"]
        yield from keys(record, f"{name}()", "serialization")


def in_source(pattern, package=""):
    """Read, not imported, because importing Airflow sets up a home for it."""
    for path in (Path(lacre.__file__).parent / package).rglob("*.py"):
        yield from re.findall(pattern, path.read_text("utf-8"))


def surface():
    found = {
        "python": signatures(),
        "commands": flags(),
        "study keys": keys(lacre.Study, "study", "validation"),
        "result fields": fields(),
        "routes": in_source(r'(?:\.get\(|"url_prefix":)\s*"(/[^"]*)"', "orchestration"),
        "finding codes": in_source(r'(?:\bcode=|\bcheck\(\s*)"([a-z_]+)"'),
        "environment": in_source(r"\bLACRE_[A-Z_]+"),
    }
    return {part: sorted(set(statements)) for part, statements in found.items()}
