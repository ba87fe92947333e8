"""The graph of the `explain` signature."""

import functools

import tensorflow as tf

from tfclf import layers
from tfclf.layers import ragged
from tfclf.layers.vocabulary import fingerprints
from tfclf.serving.manifest import EXPLAINED_WORDS
from tfclf.serving.task_graph import TaskGraph
from tfclf.serving.task_path import TaskPath


def explain(graph: TaskGraph, texts: tf.Tensor) -> dict[str, tf.Tensor]:
    """`words` and `weights`, `[batch, EXPLAINED_WORDS]`, the weightiest first; then "" and 0.

    A token's weight is its row times the gradient of the head's conviction. That is its share of
    the winning windows under max-pooling, and its attention or TF-IDF weight times its share of
    the logits in a bag. The weights of one word's occurrences and pieces are added. In an
    ensemble, an LSTM has a say in the label, but adds no weights.
    """
    features, paths, explained = [], [], []
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        for part in graph.parts:
            with tape.stop_recording():
                ids, *others = part.path.encode(texts)
                tables, index = part.stored(part.path.names, ids)
                # Each position gets rows of its own, after the row that stands for no token.
                rows = [tf.gather(table, tf.concat([[0], index.values], 0)) for table in tables]
            places = ragged.packed(tf.range(tf.size(index.values)) + 1, index.row_splits)
            if part.path.explained is not None:
                paths.append(part.path)
                explained.append(rows[part.path.explained])
                tape.watch(explained[-1])
            features.append(part.path.features(rows, places, others))
        conviction = graph.head.conviction(graph.joined(features))
    gradients = map(tf.convert_to_tensor, tape.gradient(conviction, explained))
    by_part = [
        _by_word(path, texts, tf.reduce_sum(own * gradient, 1)[1:])
        for path, own, gradient in zip(paths, explained, gradients, strict=True)
    ]
    words, weights = (
        functools.reduce(ragged.join_rows, each) for each in zip(*by_part, strict=True)
    )
    return _weightiest(words, weights.values, tf.size(texts))


def _by_word(path: TaskPath, texts: tf.Tensor, weights: tf.Tensor) -> list[tf.RaggedTensor]:
    """From a weight for each id to each token's word and weight."""
    tokenizer = path.find(layers.Tokenizer)[0]
    for hasher in path.find(layers.NgramHasher):
        tokens = tokenizer(texts)
        weights = path.find(layers.NgramLookup)[0].spread(hasher(tokens), weights)
        weights = hasher.spread(tokens, weights)
    words = tokenizer.words(texts)
    return [words, ragged.packed(weights, words.row_splits)]


def _weightiest(
    words: tf.RaggedTensor, weights: tf.Tensor, text_count: tf.Tensor
) -> dict[str, tf.Tensor]:
    counted = ragged.count_in_rows(tf.unique(fingerprints(words.values)).idx, words.row_splits)
    pair, count = counted.pair_of_value, tf.size(counted.rows)
    sums = tf.math.unsorted_segment_sum(weights, pair, count)
    first = tf.math.unsorted_segment_min(tf.range(tf.size(pair)), pair, count)
    order = tf.math.top_k(sums, count).indices
    order = tf.gather(order, tf.math.top_k(-tf.gather(counted.rows, order), count).indices)
    splits = ragged.splits_from_rows(counted.rows, text_count)
    ranks = splits[:-1, None] + tf.range(EXPLAINED_WORDS)
    ranks = tf.where(ranks < splits[1:, None], ranks, count)
    sums = tf.gather(tf.concat([tf.gather(sums, order), [0.0]], 0), ranks)
    names = tf.gather(tf.concat([tf.gather(words.values, tf.gather(first, order)), [""]], 0), ranks)
    return {"words": tf.where(sums > 0, names, ""), "weights": tf.maximum(sums, 0.0)}
