"""Texts in batches that are small in memory, however long the texts."""

import concurrent.futures
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

_BATCH_TEXTS = 512
_BATCH_BYTES = 2**17
# Tokenizing takes one core, so a second batch runs beside it.
_BATCHES_AT_ONCE = 2
_SMALL_BYTES = 400


def is_small(texts: Sequence[str | bytes]) -> bool:
    """Whether waking other threads for these texts would cost more than they save."""
    return sum(map(len, texts)) < _SMALL_BYTES


def batch_slices(sizes: list[int], most_texts: int | None = None) -> Iterator[slice]:
    """At least one, which is empty if there are no texts."""
    ends, start = np.cumsum([0, *sizes]), 0
    while True:
        fitting = int(ends.searchsorted(ends[start] + _BATCH_BYTES, "right")) - 1
        stop = min(max(fitting, start + 1), start + (most_texts or _BATCH_TEXTS))
        yield slice(start, stop)
        if stop >= len(sizes):
            return
        start = stop


def in_batches[Result](
    run: Callable[[list[bytes]], Result], texts: list[bytes], most_texts: int | None = None
) -> list[Result]:
    if len(texts) <= (most_texts or _BATCH_TEXTS) and sum(map(len, texts)) <= _BATCH_BYTES:
        return [run(texts)]
    batches = [texts[rows] for rows in batch_slices(list(map(len, texts)), most_texts)]
    with concurrent.futures.ThreadPoolExecutor(_BATCHES_AT_ONCE) as pool:
        return list(pool.map(run, batches))


def as_bytes(texts: Any) -> list[bytes]:
    array = np.asarray(texts.numpy() if tf.is_tensor(texts) else texts, dtype=object)
    if array.ndim > 1 and array.size != len(array):
        raise ValueError(f"Expected one column of texts, but got the shape {array.shape}.")
    encoded: list[bytes] = []
    for text in array.ravel().tolist():
        if isinstance(text, str):
            text = text.encode("utf-8", "surrogatepass")
        elif not isinstance(text, bytes):
            raise TypeError(
                f"Text {len(encoded)} is {text!r}, not a string. Fill in missing texts."
            )
        encoded.append(text)
    return encoded
