"""TextCNN (Kim 2014)."""

from typing import Any

import keras

from tfclf import layers
from tfclf.architectures.architecture import Architecture, Blueprint, DataFacts


class TextCNN(Architecture):
    def defaults(self, facts: DataFacts) -> dict[str, Any]:
        brief = facts.is_pretrained and facts.labels <= 20
        epochs = (4 if brief else 6) + 3 * (facts.labels > 2)
        own = {"learning_rate": 0.006, "embedding_dropout": 0.3} if facts.is_pretrained else {}
        if facts.suits_adversary and facts.given.get("adversarial") != 0:
            # It does dropout's work on vectors half as wide, and so in the same time.
            own = {"adversarial": 0.07 if facts.rows < 20_000 else 0.035, "embedding_dim": 128}
            own |= {"embedding_dropout": 0.0, "token_dropout": 0.05}
        return {
            **facts.vocabulary_defaults(),
            "filter_widths": (1, 2, 3, 4),
            "filters": 100,
            "activation": "relu",
            **own,
            **facts.schedule(batch_size=64, epochs=epochs, steps=400 if brief else 600),
        }

    def wire(self, plan: Blueprint) -> list[keras.KerasTensor]:
        settings = plan.settings
        distinct, index = plan.distinct_tokens()
        taps = keras.layers.Dense(sum(settings.filter_widths) * settings.filters, use_bias=False)
        rows = layers.TokenRows(explains=True)(taps(plan.vectors(distinct, zero_row=True)))
        windows = layers.WindowMax(settings.filter_widths, settings.filters, settings.activation)
        return plan.shared(windows(rows, index))
