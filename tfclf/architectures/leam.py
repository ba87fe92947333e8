"""LEAM (Wang et al. 2018)."""

from typing import Any

import keras

from tfclf import layers
from tfclf.architectures.architecture import Architecture, Blueprint, DataFacts

_REGRESSION_ANCHORS = 4  # with no labels to stand for, these vectors are learned freely


class LEAM(Architecture):
    def defaults(self, facts: DataFacts) -> dict[str, Any]:
        epochs = 5 if "multilabel" in facts.heads else 8
        return {
            **facts.vocabulary_defaults(),
            "dropout": 0.1,
            "embedding_dropout": 0.2,
            "learning_rate": 0.01,
            **({"table_learning_rate": 0.015} if facts.is_pretrained else {}),
            "window": 11,
            "full_convolution": False,
            "label_start": "names",
            "label_descriptions": "",
            "anchor_weight": 1.0,
            **facts.schedule(batch_size=64, epochs=epochs, steps=800),
        }

    def wire(self, plan: Blueprint) -> list[keras.KerasTensor]:
        settings = plan.settings
        distinct, index = plan.distinct_tokens()
        vectors = plan.vectors(distinct)
        rows = layers.TokenRows(explains=True)(vectors)
        features = []
        for count in (each or _REGRESSION_ANCHORS for each in plan.label_counts):
            cosines = layers.TokenRows()(layers.LabelCosines(count)(vectors))
            attention = layers.LabelWordAttention(
                count, settings.window, settings.full_convolution, precomputed=True
            )
            features.append(plan.dropout(layers.Bag()(rows, index, attention(cosines, index))))
        return features
