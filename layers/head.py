"""What every head offers."""

import json
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import keras
import numpy as np
import tensorflow as tf

from tfclf.layers import ragged, string_list


class Head(keras.layers.Layer):
    """Turns features `[batch, features]` into one task's answers.

    Calling a head gives `[batch, labels]` probabilities, or `[batch, 1]` values for regression.
    `example_losses` serves training and `ranked` serving. Every head starts with a linear map to
    `units` logits.

    Args:
        labels: the label names, in the order of the output's columns.
        task, task_number: the name and the place of the task, in a model of several.
        label_smoothing: the share of each target that training spreads over all labels.
        max_norm: if not 0, the largest length of a logit's weight vector.
        least_score: if not 0, the best label's score from which an answer is confident.
    """

    kind: ClassVar[str]

    def __init__(
        self,
        labels: Sequence[str] | str = (),
        task: str = "",
        task_number: int = 0,
        label_smoothing: float = 0.0,
        max_norm: float = 0.0,
        least_score: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._labels = string_list.as_json(labels)
        self.label_count = len(self.labels)
        self.task = task
        self.task_number = task_number
        self.label_smoothing = label_smoothing
        self.max_norm = max_norm
        self.least_score = least_score

    @classmethod
    def for_targets(cls, labels: Sequence[str], targets: np.ndarray, **kwargs: Any) -> Self:
        """A head whose structure suits these training targets."""
        return cls(labels, **kwargs)

    @property
    def labels(self) -> list[str]:
        return json.loads(self._labels)

    @property
    def units(self) -> int:
        return self.label_count

    def build(self, features_shape: tuple[Any, ...]) -> None:
        self.kernel = self.add_weight(
            name="kernel",
            shape=(features_shape[-1], self.units),
            constraint=keras.constraints.MaxNorm(self.max_norm) if self.max_norm else None,
        )
        self.bias = self.add_weight(name="bias", shape=(self.units,), initializer="zeros")

    def adapt(self, targets: np.ndarray) -> None:
        """Starts a built head from what the training targets say before any text is seen."""

    def project(self, features: tf.Tensor) -> tf.Tensor:
        """The linear part of the logits."""
        return tf.matmul(features, self.kernel)

    def after_projection(self) -> Self:
        """A copy that gives the same answers from `project(features)`."""
        copy = self.from_config(self.get_config())
        copy.build((None, self.units))
        for source, target in zip(self.weights, copy.weights, strict=True):
            target.assign(tf.eye(self.units) if source is self.kernel else source)
        return copy

    def scale_logits(self, factor: float, shift: float = 0.0) -> None:
        self.kernel.assign(self.kernel * factor)
        self.bias.assign(self.bias * factor + shift)

    def logits(self, features: tf.Tensor) -> tf.Tensor:
        return self.project(features) + self.bias

    def example_losses(self, features: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        """`[batch]` losses. `targets` is `[batch, n]`: label numbers padded with -1, or a value."""
        raise NotImplementedError

    def ranked(self, features: tf.Tensor, k: int) -> dict[str, tf.Tensor]:
        """The best `k` labels' numbers as `indices` and their `scores`, each `[batch, k]`."""
        scores, indices = tf.math.top_k(self.call(features), min(k, self.label_count))
        return {"indices": indices, "scores": scores}

    def conviction(self, features: tf.Tensor) -> tf.Tensor:
        """`[batch]`: what an explanation accounts for. Here, the best label's log-odds."""
        logs = self._unnormalized_logs(features)
        best = tf.one_hot(tf.argmax(logs, 1), self.label_count)
        return tf.reduce_sum(logs * best, 1) - tf.reduce_logsumexp(logs - 1e9 * best, 1)

    def _unnormalized_logs(self, features: tf.Tensor) -> tf.Tensor:
        return self.logits(features)

    def compute_output_shape(self, features_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (features_shape[0], max(self.label_count, 1))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "labels": self._labels,
            "task": self.task,
            "task_number": self.task_number,
            "label_smoothing": self.label_smoothing,
            "max_norm": self.max_norm,
            "least_score": self.least_score,
        }


def count_labels(targets: np.ndarray, label_count: int = 0) -> np.ndarray:
    """How many rows of padded targets have each label."""
    return np.bincount(targets[targets >= 0].astype(int), minlength=label_count)


def target_logits(logits: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """For each row, the sum of its true labels' logits, and the number of those labels."""
    present = tf.cast(targets >= 0, tf.float32)
    row_starts = tf.range(tf.shape(logits)[0])[:, None] * logits.shape[1]
    cells = row_starts + tf.maximum(tf.cast(targets, tf.int32), 0)
    chosen = ragged.gather_rows(tf.reshape(logits, [-1]), cells)
    return tf.reduce_sum(chosen * present, 1), tf.reduce_sum(present, 1)
