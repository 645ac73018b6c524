"""Telling free text from ids, names and web addresses, which also differ in every row."""

import re

import pandas as pd

from lacre.columns.names import fold

# Thai, Lao, Burmese, Khmer, Japanese and Chinese.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MOST_CELLS = 2000
_NAMES = re.compile(r"(^|[^a-z])(nm|nomes?|nombres?|(full|sur|user)?names?)($|[^a-z])")


def words_per_text(texts: pd.Series) -> float:
    """In a script without spaces, two signs make a word."""
    return float(texts.str.count(" ").mean() + 1 + texts.str.count(f"[{UNSPACED}]").mean() / 2)


def is_prose(texts: pd.Series, name: str) -> bool:
    """Whether the cells are longer than names are, or have a few words, mostly in lower case."""
    texts = texts.iloc[:: len(texts) // _MOST_CELLS + 1]
    words = [
        [w for w in text.split() if w.strip(".,;:!?()\"'").isalpha()] for text in texts.tolist()
    ]
    signs = texts.str.count(f"[{UNSPACED}]").sum()
    length = (sum(map(len, words)) + signs / 2) / max(len(texts), 1)
    later = [word for each in words for word in each[1:]]
    capitalised = sum(word[0].isupper() for word in later) > len(later) / 2
    return bool(
        length >= 6 or (length >= 2.5 and not capitalised and not _NAMES.search(fold(name)))
    )
