"""Adversarial training (Miyato, Dai and Goodfellow 2017), on a batch's distinct tokens."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from tfclf import layers


class Adversary:
    """A network's features, after its token vectors are pushed the way that raises the loss most.

    `strength` is the push's length as a share of the vectors' own, so it suits any table's scale.
    """

    def __init__(self, network: keras.Function, strength: float) -> None:
        operations, (_, *extras) = network.operations, network.inputs
        vectors = [each.output for each in operations if isinstance(each, layers.TokenTable)]
        (distinct,) = (each for each in operations if isinstance(each, layers.DistinctTokens))
        cut = [*vectors, distinct.output[1]]
        self._before = keras.Function(network.inputs[0], cut)
        self._after = keras.Function([*cut, *extras], network.outputs[0])
        self._strength = strength

    def __call__(self, encoded: list[Any], loss_of: Callable[[tf.Tensor], tf.Tensor]) -> tf.Tensor:
        *vectors, index = self._before(encoded[0])
        probed = [tf.stop_gradient(each) for each in vectors]
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(probed)
            loss = loss_of(self._after([*probed, index, *encoded[1:]]))
        slopes = map(tf.convert_to_tensor, tape.gradient(loss, probed))
        pushed = [
            own + tf.stop_gradient(self._push(own, slope))
            for own, slope in zip(vectors, slopes, strict=True)
        ]
        return self._after([*pushed, index, *encoded[1:]])

    def _push(self, vectors: tf.Tensor, slope: tf.Tensor) -> tf.Tensor:
        ratio = tf.nn.l2_loss(vectors) / (tf.nn.l2_loss(slope) + 1e-20)
        return slope * (self._strength * tf.sqrt(ratio))
