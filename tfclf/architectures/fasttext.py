"""fastText (Joulin et al. 2016), and its form with one bag for each order and a ReLU layer."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfclf import layers
from tfclf.architectures.architecture import Architecture, Blueprint, DataFacts
from tfclf.pipelines.datasets import apply
from tfclf.pipelines.ngrams import learn_ngrams
from tfclf.pipelines.tokens import TokenCorpus
from tfclf.settings import TrainSettings


class FastText(Architecture):
    def defaults(self, facts: DataFacts) -> dict[str, Any]:
        # A tree's branches hold unrelated labels, which a linear map parts poorly.
        hidden_units = facts.given.get("hidden_units", 256 * ("hierarchical" in facts.heads))
        # With few rows for each label, one-against-all learns more from a longer, noisier fit.
        noisy = "multilabel" in facts.heads and facts.rows < 50_000
        # Among many labels, a push drowns the small differences between the rare ones.
        pushed = facts.suits_adversary and facts.labels <= 10 and not hidden_units
        return {
            "max_tokens": 0,
            "word_ngrams": 2,
            "char_ngrams": () if facts.is_long else (4, 5),
            "buckets": 2**24,
            # Pretrained vectors are wide, and every feature has one of that size.
            "max_features": 250_000 if facts.is_pretrained else 1_000_000,
            "min_count": 1,
            "weighting": "tfidf",
            "hidden_units": hidden_units,
            "embedding_dim": min(max(4 if facts.is_large else 16, facts.labels), 128),
            "embedding_scale": 0.001,
            "dropout": 0.3 if noisy else 0.0,
            "adversarial": 0.08 if pushed else 0.0,
            "label_smoothing": 0.1,
            "learning_rate": 0.003 if hidden_units else 0.01,
            # Among many labels most are rare, and must be learned from a few rows.
            "table_learning_rate": 0.3 if facts.labels > 30 else 0.1,
            # A plain mean's weights, and so its gradients, are far smaller than unit length's.
            "table_epsilon": 1e-5 if facts.given.get("weighting") == "mean" else 1e-3,
            **facts.schedule(
                batch_size=128 if facts.is_large else 64, epochs=6 if noisy else 3, steps=200
            ),
        }

    def learn_lookup(
        self,
        corpus: TokenCorpus,
        classes: np.ndarray,
        also: Sequence[str],
        earlier: Any,
        settings: TrainSettings,
    ) -> tuple[list[keras.Layer], tf.data.Dataset]:
        hasher = layers.NgramHasher(settings.word_ngrams, settings.char_ngrams, settings.buckets)
        buckets = corpus.cached(apply(corpus.tokens, hasher))
        words = layers.NgramHasher(1, (), settings.buckets)
        kept = words(tf.ragged.constant([also])).values.numpy() if also else ()
        lookup = learn_ngrams(
            buckets,
            classes,
            hasher,
            settings.min_count,
            settings.max_features,
            settings.weighting,
            grouped=bool(settings.hidden_units),
            also=earlier.known if earlier else kept,
        )
        return [hasher, lookup], apply(buckets, lookup)

    def wire(self, plan: Blueprint) -> list[keras.KerasTensor]:
        settings = plan.settings
        distinct, index = plan.distinct_tokens()
        rows = layers.TokenRows(explains=True)(plan.vectors(distinct))
        groups = settings.word_ngrams + bool(settings.char_ngrams) if settings.hidden_units else 1
        features = plan.dropout(layers.Bag(groups)(rows, index, *plan.encoded[1:]))
        if settings.hidden_units:
            features = keras.layers.Dense(settings.hidden_units, "relu")(features)
        return [features] * len(plan.label_counts)
