"""Limits on input, far above real use. docs/data.md states them."""

STUDY_BYTES = 1_000_000
STUDY_ALIASES = 100
STUDY_VALUES = 200_000
STUDY_DEPTH = 20
COLUMNS = 10_000
UNPACKED_BYTES = 20 * 10**9
# Real tables pack 5 to 100 times; a file that packs far better than that is mostly padding.
PACKING_RATIO = 500
PACKING_RATIO_FROM_BYTES = 200 * 10**6
CLASSES = 100
