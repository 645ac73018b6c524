import numpy as np
import pandas as pd

from lacre.learners.encoding import encode, encode_in_parts
from lacre.samples.training_rows import TrainingRows


def test_a_large_table_encoded_in_parts_keeps_its_order_and_its_rarest_level():
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"town": rng.integers(0, 30_000, 200_000), "x": rng.random(200_000)})
    rows = TrainingRows(features, {"town": "category", "x": "number"}, rng.random(200_000))
    positions = np.arange(1000, 190_000)
    whole = encode(rows.take(positions), "native", 0)[1].astype(np.float32)
    np.testing.assert_array_equal(encode_in_parts(rows, positions, "native", 0)[1], whole)
