"""What a model must say about itself."""

import abc
import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfclf import layers
from tfclf.pipelines.datasets import apply
from tfclf.pipelines.tokens import TokenCorpus, learn_vocabulary
from tfclf.settings import TrainSettings

_CHANNELS = {"nonstatic": [True], "static": [False], "multichannel": [True, False]}


@dataclasses.dataclass(frozen=True)
class DataFacts:
    """What defaults may depend on: the training data, and the settings that the user gave."""

    rows: int
    mean_bytes: float
    labels: int
    heads: tuple[str, ...]
    given: Mapping[str, Any]

    @property
    def is_large(self) -> bool:
        return self.rows * self.mean_bytes > 4e6

    @property
    def is_long(self) -> bool:
        """Whether the texts are paragraphs or more, rather than sentences."""
        return self.mean_bytes >= 300

    @property
    def is_pretrained(self) -> bool:
        return bool(self.given.get("embeddings"))

    @property
    def suits_adversary(self) -> bool:
        """Whether `--adversarial` repays its time. With several labels a row, it did harm."""
        return set(self.heads) == {"softmax"} and not (self.is_large or self.is_pretrained)

    def vocabulary_defaults(self) -> dict[str, Any]:
        """What suits every model that has a vector for each token."""
        return {
            "max_vocab": 100_000,
            "embedding_dim": 256,
            "dropout": 0.2,
            "embedding_dropout": 0.4,
            "token_dropout": 0.1,
            "label_smoothing": 0.1,
            # Faster, a table memorizes its rare words and loses what pretraining knew of them.
            "table_learning_rate": 0.01 if self.is_pretrained else 0.05,
            # On much text, a second fit takes minutes, and the dev rows add little.
            "refit": not self.is_large,
        }

    def schedule(self, batch_size: int, epochs: int, steps: int) -> dict[str, int]:
        """This batch size and number of epochs, adjusted so that small data gets `steps` steps."""
        size = self.given.get("batch_size", min(batch_size, max(self.rows // 32, 8)))
        needed = math.ceil(steps / math.ceil(self.rows / size))
        epochs = max(epochs, min(needed, 60))
        return {"batch_size": size, "epochs": epochs, "patience": max(3, epochs // 3)}


@dataclasses.dataclass(frozen=True)
class Blueprint:
    """What a model is wired from, and the parts that most models share.

    `encoded` is `TextClassifier.encoded_text`. `label_counts` has one entry for each task.
    """

    settings: TrainSettings
    encoded: list[keras.KerasTensor]
    id_count: int
    label_counts: list[int]
    tables: list[layers.TokenTable] = dataclasses.field(default_factory=list)

    def distinct_tokens(self) -> tuple[keras.KerasTensor, keras.KerasTensor]:
        return layers.DistinctTokens(self.settings.token_dropout)(self.encoded[0])

    def vectors(self, distinct: keras.KerasTensor, zero_row: bool = False) -> keras.KerasTensor:
        """From a new table. Every model starts with a linear map, so two channels just add up."""
        settings = self.settings
        sizes = self.id_count, settings.embedding_dim
        channels = []
        for trainable in _CHANNELS[settings.embedding_mode]:
            table = layers.TokenTable(
                *sizes,
                settings.embedding_dropout,
                settings.embedding_scale,
                zero_row,
                trainable=trainable,
            )
            self.tables.append(table)
            channels.append(table(distinct))
        return keras.layers.Add()(channels) if len(channels) > 1 else channels[0]

    def dropout(self, features: keras.KerasTensor) -> keras.KerasTensor:
        return keras.layers.Dropout(self.settings.dropout)(features)

    def shared(self, features: keras.KerasTensor) -> list[keras.KerasTensor]:
        """The same features, after dropout, for every task."""
        return [self.dropout(features)] * len(self.label_counts)


class Architecture(abc.ABC):
    """A way from tokens to features. Training, heads, reading and export are common to all."""

    batches_by_length = False

    @abc.abstractmethod
    def defaults(self, facts: DataFacts) -> dict[str, Any]:
        """Settings that differ from `TrainSettings`' own, and every `by_model` one it uses."""

    @abc.abstractmethod
    def wire(self, plan: Blueprint) -> list[keras.KerasTensor]:
        """`[batch, features]` for each task."""

    def learn_lookup(
        self,
        corpus: TokenCorpus,
        classes: np.ndarray,
        also: Sequence[str],
        earlier: Any,
        settings: TrainSettings,
    ) -> tuple[list[keras.Layer], tf.data.Dataset]:
        """The layers from tokens to ids, and the corpus after them.

        They know the tokens in `also`, and all that an `earlier` look-up layer knew. `classes` has
        a class for each text, or -1 for one whose label may not be learned from.
        """
        also = [*also, *(earlier.tokens if earlier else ())]
        vocabulary = learn_vocabulary(corpus.counts, settings.max_vocab, settings.min_count, also)
        return [vocabulary], apply(corpus.tokens, vocabulary)
