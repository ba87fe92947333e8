"""TextCNN (Kim 2014)."""

from typing import Any

import keras

from tfclf import layers
from tfclf.architectures.architecture import Architecture, Blueprint, DataFacts


class TextCNN(Architecture):
    def defaults(self, facts: DataFacts) -> dict[str, Any]:
        brief = facts.is_pretrained and facts.labels <= 20
        epochs = (4 if brief else 6) + 3 * (facts.labels > 2)
        return {
            **facts.vocabulary_defaults(),
            "filter_widths": (1, 2, 3, 4),
            "filters": 100,
            "activation": "relu",
            **({"learning_rate": 0.006, "embedding_dropout": 0.3} if facts.is_pretrained else {}),
            **facts.schedule(batch_size=64, epochs=epochs, steps=400 if brief else 600),
        }

    def wire(self, plan: Blueprint) -> list[keras.KerasTensor]:
        settings = plan.settings
        distinct, index = plan.distinct_tokens()
        taps = keras.layers.Dense(sum(settings.filter_widths) * settings.filters, use_bias=False)
        rows = layers.TokenRows(explains=True)(taps(plan.vectors(distinct, zero_row=True)))
        windows = layers.WindowMax(settings.filter_widths, settings.filters, settings.activation)
        return plan.shared(windows(rows, index))
