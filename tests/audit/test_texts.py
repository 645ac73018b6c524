"""Copies of a text, and words that give the target away."""

import numpy as np
import pandas as pd
from support.tables import codes, finding, study
from support.texts import comments

import lacre


def checked(rows, **features):
    return lacre.check(study(features={"include": ["comment", "a"], **features}), rows)


def test_ordinary_comments_raise_nothing(home):
    assert not {"word_leak", "twins_across_samples"} & set(codes(checked(comments())))


def test_retweets_on_both_sides_of_the_split_are_twins(home):
    rows = comments()
    again = [
        f"RT @user{n}: {text} https://t.co/x{n}" for n, text in enumerate(rows["comment"][:200])
    ]
    both = pd.concat([rows, rows[:200].assign(comment=again, a=rows["a"][200:400].to_numpy())])
    assert "twins_across_samples" in codes(checked(both.reset_index(drop=True)))


def test_a_word_that_gives_the_target_away_is_named_and_holds_until_trusted(home):
    rows = comments()
    rows["comment"] += np.where(rows["y"], " [removido]", "")
    found = finding(checked(rows), "word_leak")
    assert (found.holds, found.columns) == (True, ["comment"])
    assert "removido" in found.message
    assert "word_leak" not in codes(checked(rows, trusted="comment"))
