import functools

import numpy as np
import pytest
import tensorflow as tf

from tests import data
from tfclf import layers
from tfclf.pipelines import ngrams, tokens
from tfclf.pipelines.batches import Corpus, epoch_plan
from tfclf.pipelines.ngrams import learn_ngrams


def tokenized(texts, **options):
    return tokens.TokenCorpus([data.stored(texts)], layers.Tokenizer(**options), wanted=1)


def vocabulary(texts, size=100):
    return tokens.learn_vocabulary(tokenized(texts).counts, size, 2).tokens


def chunks(rows):
    return tf.data.Dataset.from_tensors(tf.ragged.constant(rows, row_splits_dtype=tf.int32))


def test_one_off_numbers_are_not_stored():
    texts = ["refund 99887766 again 99887766", "refund DE4455", "refund DE4455", "thanks", "thanks"]
    assert vocabulary(texts) == ["refund", "thanks"]
    assert vocabulary(texts, size=1) == ["refund"]


def test_the_share_of_cut_texts():
    corpus = tokenized(["a b", "a b c", "a", ""], max_tokens=2)
    assert corpus.counts == {"a": 3, "b": 2}
    assert corpus.cut_share == 0.25


def test_a_bounded_count_keeps_the_common_tokens_exact(monkeypatch):
    monkeypatch.setattr(tokens, "_FEWEST_COUNTED", 100)
    counts = tokenized([f"once{number} often{number % 10}" for number in range(5000)]).counts
    assert len(counts) <= 100
    assert [counts[f"often{number}"] for number in range(10)] == [500] * 10


def test_a_bounded_ngram_count_keeps_the_common_buckets_whole():
    rows = [[row % 3, 10 + row] for row in range(600)]
    parts = [chunks(rows[start : start + 50]) for start in range(0, 600, 50)]
    pairs, counts = ngrams._count_pairs(
        functools.reduce(tf.data.Dataset.concatenate, parts), np.arange(600) % 2, room=30
    )
    assert len(pairs) <= 60
    assert counts[pairs >> 32 < 3].tolist() == [100] * 6


def test_ngrams_that_tell_labels_apart_outlast_common_ones():
    buckets = chunks([[1, 5, 8], [1, 5], [1, 9], [1, 9, 9]])
    labels = np.array([0, 0, 1, 1])
    hasher = layers.NgramHasher(word_ngrams=1, char_ngrams=[3], buckets=9)
    assert learn_ngrams(buckets, labels, hasher, 1, 2, "mean", False).known.tolist() == [5, 9]
    lookup = learn_ngrams(buckets, labels, hasher, 2, 100, "tfidf", False)
    assert lookup.known.tolist() == [1, 5, 9]
    telling = (1 + np.log(5 / 3)) * np.sqrt(np.log(6 / 2) + 0.25)
    np.testing.assert_allclose(lookup.importance, [0, 0, 0.5, telling, 0.3 * telling], rtol=1e-6)


@pytest.mark.parametrize("by_length", [False, True])
def test_every_epoch_has_every_row_once_in_a_new_order(by_length):
    rows = [[number] * (number % 5) for number in range(50)]
    corpus = Corpus(chunks(rows), np.arange(50.0)[:, None], np.ones(50))
    tasks = {0: np.arange(20), 1: np.arange(20, 50)}
    lengths = corpus.lengths if by_length else None
    plan = [
        pair for n in range(2) for pair in epoch_plan(tasks, 8, np.random.default_rng(n), lengths)
    ]
    assert all(set(batch) <= set(tasks[task]) for task, batch in plan)
    halves = [slice(0, None, 2), slice(1, None, 2)]
    seen, total_weight = [], 0
    for ((ids,), splits), targets, weights in corpus.batches(lambda: (b for _, b in plan), halves):
        numbers = targets.numpy()[:, 0].astype(int).tolist()
        assert tf.RaggedTensor.from_row_splits(ids, splits).to_list() == [rows[n] for n in numbers]
        seen += numbers
        total_weight += weights.numpy().sum()
    assert sorted(seen[:50]) == sorted(seen[50:]) == list(range(50))
    assert seen[:50] != seen[50:]
    assert total_weight == pytest.approx(len(plan))


def test_no_autotuner_runs_whose_sleep_would_hold_up_the_end_of_a_fit():
    corpus = Corpus(chunks([[2], [3]]), np.zeros((2, 1)), np.ones(2))
    assert corpus.batches(lambda: iter([np.arange(2)])).repeat().options().autotune.enabled is False
