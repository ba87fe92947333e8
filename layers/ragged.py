"""Ragged batches in few ops.

`tf.RaggedTensor`'s own methods trace to dozens of ops each, which a single short text pays for
in full. Layers here work on `values` and int32 `row_splits` instead.
"""

from collections.abc import Callable
from typing import NamedTuple

import keras
import tensorflow as tf


def ragged_spec(dtype: str) -> keras.KerasTensor:
    """The symbolic form of a `[batch, (tokens)]` tensor."""
    return keras.KerasTensor((None, None), dtype=dtype, ragged=True)


def packed(values: tf.Tensor, splits: tf.Tensor) -> tf.RaggedTensor:
    return tf.RaggedTensor.from_row_splits(values, splits, validate=False)


def splits_of(batch: tf.RaggedTensor) -> tf.Tensor:
    return tf.cast(batch.row_splits, tf.int32)


def splits_from_rows(rows: tf.Tensor, row_count: tf.Tensor) -> tf.Tensor:
    """Row splits from the ascending row number of each value."""
    return _search(rows, row_count + 1, "left")


def rows_from_splits(splits: tf.Tensor, value_count: tf.Tensor) -> tf.Tensor:
    """The row number of each value; values past the last split get one more row."""
    return _search(splits[1:], value_count, "right")


def ranges(starts: tf.Tensor, limits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The values of every `range(start, limit)` end to end, and their row splits. CPU only."""
    splits, values = tf.raw_ops.RaggedRange(
        starts=starts, limits=limits, deltas=1, Tsplits=tf.int32
    )
    return values, splits


def numbered(lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """For rows of these lengths: each value's row, its place in that row, and the row splits."""
    splits = tf.concat([[0], tf.cumsum(lengths)], 0)
    rows = rows_from_splits(splits, splits[-1])
    return rows, tf.range(splits[-1]) - tf.gather(splits, rows), splits


class Counted(NamedTuple):
    """Each distinct pair of a row and an id in it, row by row; and which pair each value is."""

    rows: tf.Tensor
    ids: tf.Tensor
    counts: tf.Tensor
    pair_of_value: tf.Tensor


def count_in_rows(ids: tf.Tensor, splits: tf.Tensor) -> Counted:
    rows = rows_from_splits(splits, tf.size(ids))
    # Arithmetic pairs them four times as fast as stacking does.
    pairs = tf.cast(rows, tf.int64) * 2**32 + tf.cast(ids, tf.int64)
    distinct, index, counts = tf.unique_with_counts(pairs)
    ids, rows = tf.unstack(tf.bitcast(distinct, tf.int32), axis=1)
    return Counted(rows, ids, counts, index)


def join_rows(first: tf.RaggedTensor, second: tf.RaggedTensor) -> tf.RaggedTensor:
    """Each row of `first` followed by that row of `second`."""
    bounds = tf.stack([first.row_splits, second.row_splits + tf.size(first.values)], 1)
    sources, _ = ranges(tf.reshape(bounds[:-1], [-1]), tf.reshape(bounds[1:], [-1]))
    values = tf.gather(tf.concat([first.values, second.values], 0), sources)
    return packed(values, first.row_splits + second.row_splits)


def gather_rows(values: tf.Tensor, index: tf.Tensor) -> tf.Tensor:
    """`tf.gather` with a dense gradient, in which repeated rows are already summed."""

    @tf.custom_gradient
    def gather(source: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            return tf.math.unsorted_segment_sum(upstream, index, tf.shape(source)[0])

        return tf.gather(source, index), gradient

    return gather(values)


def without_padding(
    padded: tf.Tensor, mask: tf.Tensor | None
) -> tuple[tf.Tensor, tf.RaggedTensor, tf.Tensor]:
    """The real vectors of `[batch, tokens, dim]`, a ragged index of them, and where each stood."""
    cells = tf.where(tf.ones(tf.shape(padded)[:2], tf.bool) if mask is None else mask)
    cells = tf.ensure_shape(cells, [None, 2])
    splits = splits_from_rows(tf.cast(cells[:, 0], tf.int32), tf.shape(padded)[0])
    return tf.gather_nd(padded, cells), packed(tf.range(splits[-1]), splits), cells


def positions_of(mask: tf.Tensor) -> tf.Tensor:
    """Where a boolean vector is true."""
    return tf.cast(tf.reshape(tf.where(mask), [-1]), tf.int32)


def _search(ascending: tf.Tensor, limit: tf.Tensor, side: str) -> tf.Tensor:
    search = tf.raw_ops.LowerBound if side == "left" else tf.raw_ops.UpperBound
    found = search(
        sorted_inputs=tf.expand_dims(ascending, 0), values=tf.expand_dims(tf.range(limit), 0)
    )
    return tf.reshape(found, [-1])
