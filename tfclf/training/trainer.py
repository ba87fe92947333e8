"""The part of a model that `fit` trains: from encoded text to each head's loss."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import tensorflow as tf

from tfclf import layers
from tfclf.layers import ragged
from tfclf.training.adversary import Adversary

_plain = tf.autograph.experimental.do_not_convert


class Trainer(keras.Model):
    """Shares its layers with the classifier. Each step trains the next head of `schedule`."""

    def __init__(
        self,
        encoded: list[keras.KerasTensor],
        heads: Sequence[Any],
        anchor_weight: float = 0.0,
        adversarial: float = 0.0,
    ) -> None:
        super().__init__()
        self.heads = list(heads)
        self._slices = [keras.Function(encoded, head.input) for head in heads]
        operations = [each for features in self._slices for each in features.operations]
        self.parts = [each for each in operations if isinstance(each, keras.Layer)]
        self._anchor_weight = anchor_weight
        self._adversaries = [Adversary(each, adversarial) for each in self._slices if adversarial]
        self.schedule: Iterator[int] = itertools.repeat(0)
        self.train_function: Any = None
        self.built = True

    def call(
        self, batch: Any, task: int = 0, training: bool = False, loss_of: Any = None
    ) -> tf.Tensor:
        """One task's features. Keras hands `training` on to the layers."""
        columns, splits = batch
        encoded = [ragged.packed(column, splits) for column in columns]
        if loss_of and self._adversaries:
            return self._adversaries[task](encoded, loss_of)
        return self._slices[task](encoded)

    def make_train_function(self, force: bool = False) -> None:
        """One graph for each head, since replicas cannot meet inside a conditional."""

        def run(task: int, batches: Any) -> tf.Tensor:
            strategy = self.distribute_strategy
            losses = strategy.run(_plain(functools.partial(self.step, task)), next(batches))
            return strategy.reduce("SUM", losses, axis=None)

        if force or self.train_function is None:
            graphs = [
                tf.function(functools.partial(run, task), autograph=False)
                for task in range(len(self.heads))
            ]
            self.train_function = lambda batches: {"loss": graphs[next(self.schedule)](batches)}

    def _maybe_symbolic_build(self, **_: Any) -> None:
        """All is built. Under a strategy, Keras would use up a batch to average its ids."""

    def step(self, task: int, batch: Any, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        def loss_of(features: tf.Tensor) -> tf.Tensor:
            examples = self._with_anchors(task, features, targets, weights)
            return tf.reduce_sum(self.heads[task].example_losses(*examples[:2]) * examples[2])

        with tf.GradientTape() as tape:
            loss = loss_of(self(batch, task=task, training=True, loss_of=loss_of))
        variables = self.trainable_weights
        gradients = tape.gradient(loss, variables, tf.constant(self.optimizer.gradient_scale))
        pairs = zip(gradients, variables, strict=True)
        self.optimizer.apply_gradients([pair for pair in pairs if pair[0] is not None])
        return loss

    def _with_anchors(self, task: int, *examples: tf.Tensor) -> Sequence[tf.Tensor]:
        """LEAM's anchor term: each label's vector is one more example of that label."""
        for layer in self._slices[task].operations:
            if isinstance(layer, layers.LabelCosines) and (count := self.heads[task].label_count):
                padding = [[0, 0], [0, examples[1].shape[1] - 1]]
                anchors = (
                    layer.label_vectors,
                    tf.pad(tf.range(float(count))[:, None], padding, constant_values=-1),
                    tf.fill(
                        [count],
                        self._anchor_weight / count / self.distribute_strategy.num_replicas_in_sync,
                    ),
                )
                return [tf.concat(pair, 0) for pair in zip(examples, anchors, strict=True)]
        return examples
