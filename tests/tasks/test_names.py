"""Only the tasks know which task is which, and only a metric's record knows its name."""

import ast
from typing import get_args

import pytest
from support.programs import ROOT

from lacre.judging.metrics import METRICS
from lacre.study.sections.base import TaskName

SOURCE = ROOT / "src/lacre"
TASKS = set(get_args(TaskName))
CLASSES = {f"{name.title()}Task" for name in TASKS}


def switches(code, names, classes=()):
    """The lines that compare one of these names, look up a table by them, or test for a class."""

    def named(node):
        parts = node.elts if isinstance(node, ast.Tuple | ast.List | ast.Set) else [node]
        return any(isinstance(part, ast.Constant) and part.value in names for part in parts)

    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Compare() if any(map(named, [node.left, *node.comparators])):
                yield node.lineno
            case ast.Dict() if sum(map(named, node.keys)) > 1:
                yield node.lineno
            case ast.MatchValue() if named(node.value):
                yield node.lineno
            case ast.Call(func=ast.Name("isinstance")) if any(
                name in ast.unparse(node.args[1]) for name in classes
            ):
                yield node.lineno


def found_outside(home, *what):
    return [
        f"{path.relative_to(SOURCE)}:{line}"
        for path in sorted(SOURCE.rglob("*.py"))
        if not path.is_relative_to(SOURCE / home)
        for line in switches(path.read_text("utf-8"), *what)
    ]


@pytest.mark.parametrize(
    "code",
    [
        'target.task == "binary"',
        'task not in ("binary", "multiclass")',
        '"regression" in allowed',
        '{"binary": 1, "regression": 2}[task]',
        'match task:\n case "binary": pass',
        "isinstance(task, BinaryTask | int)",
    ],
)
def test_each_way_to_switch_on_a_task_is_seen(code):
    assert list(switches(code, TASKS, CLASSES))


def test_no_file_outside_tasks_switches_on_a_task():
    assert found_outside("tasks", TASKS, CLASSES) == []


def test_no_file_switches_on_a_metric():
    assert found_outside("judging/metrics.py", set(METRICS.built_in)) == []
