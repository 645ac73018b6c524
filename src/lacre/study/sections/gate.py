"""The keys that say when a model may become the champion."""

from typing import Literal

from lacre.study.sections.base import Section, Share


class Gate(Section):
    at_least: dict[str, float] = {}
    at_most: dict[str, float] = {}
    promote: Literal["better", "not_worse", "never"] | None = None
    """Default: not_worse with a schedule, else better."""
    margin: Share = 0.1
    """With not_worse: the share of its lead over the baseline that a model may give up, in all,
    against the last champion that won on merit."""
