"""Fitted decision trees, whose leaves are averaged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

# Rows walk down the trees together, in batches that fit in a processor's cache.
_WALKS_AT_ONCE = 16_384
_ROWS_AT_ONCE = 8_192
_STEPS_AT_ONCE = 4


@dataclass(frozen=True)
class Forest:
    """The nodes of all the trees, one after another. A leaf is its own child."""

    roots: np.ndarray
    column: np.ndarray
    cut: np.ndarray
    """A row goes to the second child if its value, in single precision, is above this."""
    blank_above: np.ndarray
    children: np.ndarray
    values: np.ndarray
    """A row for each node: the shares of the classes, or one value."""

    @classmethod
    def of(cls, trees: Sequence[Mapping[str, np.ndarray]], values: list[np.ndarray]) -> "Forest":
        """From each tree's nodes and values, laid out and named as in scikit-learn."""

        def stacked(name: str) -> np.ndarray:
            return np.concatenate([tree[name] for tree in trees])

        sizes = [len(each) for each in values]
        roots, exact = np.cumsum([0, *sizes[:-1]]), stacked("threshold")
        children = np.column_stack([stacked("left_child"), stacked("right_child")])
        leaves = np.flatnonzero(children[:, 0] < 0)
        children += np.repeat(roots, sizes)[:, None]
        children[leaves] = leaves[:, None]
        cut = exact.astype(np.float32)
        return cls(
            roots,
            np.maximum(stacked("feature"), 0).astype(np.int32),
            np.where(cut > exact, np.nextafter(cut, np.float32(-np.inf)), cut),
            stacked("missing_go_to_left") == 0,
            children.astype(np.int32),
            np.concatenate(values)[:, 0],
        )

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self.predict_proba(matrix)[:, 0]

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        total = np.zeros((len(matrix), self.values.shape[1]))
        for start in range(0, len(matrix), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            rows = np.ascontiguousarray(matrix[some], np.float32)
            trees, blanks = _WALKS_AT_ONCE // len(rows), bool(np.isnan(rows).any())
            for first in range(0, len(self.roots), trees):
                leaves = self._leaves(rows, self.roots[first : first + trees], blanks)
                # Tree by tree, so that a row's sum does not depend on the rows beside it.
                for values in self.values.take(leaves, axis=0):
                    total[some] += values
        return total / len(self.roots)

    def _leaves(self, rows: np.ndarray, roots: np.ndarray, blanks: bool) -> np.ndarray:
        cells, children = rows.ravel(), self.children.ravel()
        node = np.repeat(roots, len(rows))
        first_cell = np.tile(np.arange(len(rows)) * rows.shape[1], len(roots))
        leaves, walks = np.empty_like(node), np.arange(len(node))
        while len(walks):
            for _step in range(_STEPS_AT_ONCE):
                value = cells.take(first_cell + self.column.take(node))
                above = value > self.cut.take(node)
                if blanks:
                    above |= np.isnan(value) & self.blank_above.take(node)
                before, node = node, children.take(node + node + above).astype(np.intp)
            leaves[walks] = node
            moved = np.flatnonzero(node != before)
            node, first_cell, walks = node.take(moved), first_cell.take(moved), walks.take(moved)
        return leaves.reshape(len(roots), len(rows))
