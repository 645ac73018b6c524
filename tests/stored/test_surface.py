"""What a program written against the first release may rely on can only grow."""

import json

import pytest
from stored.surface import surface
from support.programs import ROOT

RELEASED = json.loads((ROOT / "tests/stored/format1/surface.json").read_text())


@pytest.fixture(scope="module")
def today():
    return surface()


@pytest.mark.parametrize("part", RELEASED)
def test_nothing_that_was_released_is_gone(today, part):
    assert sorted(set(RELEASED[part]) - set(today[part])) == []
