"""Featuretools' features of one event table, for each key and cut-off time. Runs in its own Python.

python deep_synthesis.py EVENTS TIME KEY CUT_OFFS OUTPUT
"""

import sys
from pathlib import Path

import featuretools as ft
import pandas as pd

source, time, key, cut_offs, output = sys.argv[1:]
events, asked, table = pd.read_parquet(source), pd.read_parquet(cut_offs), Path(source).stem
events, asked = (
    rows.astype(dict.fromkeys(rows.select_dtypes("datetime"), "datetime64[ns]"))
    for rows in (events, asked)
)
codes = [n for n in events if n != key and (n.endswith("_id") or events[n].dtype == object)]
keys = pd.DataFrame({key: pd.concat([events[key], asked[key]]).unique()})
data = ft.EntitySet()
data.add_dataframe(keys, "keys", index=key)
data.add_dataframe(
    events,
    table,
    index="event",
    make_index=True,
    time_index=time,
    logical_types=dict.fromkeys(codes, "Categorical"),
)
data.add_relationship("keys", key, table, key)
# Its default summaries, and the three that it leaves out although they matter most for events.
usual = [each.name for each in ft.primitives.get_default_aggregation_primitives()]
matrix, _ = ft.dfs(
    entityset=data,
    target_dataframe_name="keys",
    cutoff_time=asked.set_axis([key, "time"], axis=1),
    include_cutoff_time=False,
    cutoff_time_in_index=True,
    agg_primitives=[*usual, "time_since_last", "time_since_first", "last"],
)
matrix = ft.selection.remove_low_information_features(matrix)
matrix.rename_axis([*asked]).reset_index().to_parquet(output)
