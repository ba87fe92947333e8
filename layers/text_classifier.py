"""The saved model: raw strings in, probabilities out."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfclf.layers import ragged
from tfclf.layers.ensemble import Ensemble
from tfclf.layers.head import Head
from tfclf.layers.lookup import FIRST_KNOWN, UNKNOWN, Lookup
from tfclf.layers.ngram_hasher import NgramHasher
from tfclf.layers.text_batches import as_bytes, in_batches, is_small
from tfclf.layers.tokenizer import Tokenizer
from tfclf.layers.word_piece_tokenizer import WordPieceTokenizer

FORMAT_VERSION = 1
_TRACING = threading.Lock()


@keras.saving.register_keras_serializable("tfclf")
class TextClassifier(keras.Model):
    """A functional model from strings `[batch]` to the output of one head for each task.

    With one task the output is `[batch, labels]` probabilities, in the order of `labels`, or
    `[batch, 1]` values for regression. With several, both are dictionaries by task.
    """

    def __init__(self, inputs: Any, outputs: Any, name: str | None = None, **kwargs: Any) -> None:
        super().__init__(inputs=inputs, outputs=outputs, name=name, **kwargs)

    # Keras names saved weights after the first attribute that leads to them, properties included.
    # A new property that returns layers would therefore break saved models; add a method instead.
    @property
    def heads(self) -> list[Head]:
        """The heads, the first task's first."""
        heads = [layer for layer in self.layers if isinstance(layer, Head)]
        return sorted(heads, key=lambda head: head.task_number)

    @property
    def encoded_text(self) -> list[keras.KerasTensor]:
        """The ragged ids, and whatever goes with each id: what training computes only once."""
        return keras.tree.flatten(self.lookup.output)

    @property
    def lookup(self) -> Lookup:
        return next(layer for layer in self.layers if isinstance(layer, Lookup))

    @property
    def labels(self) -> list[str] | dict[str, list[str]]:
        if len(self.heads) == 1:
            return self.heads[0].labels
        return {head.task: head.labels for head in self.heads}

    def tokenizer(self) -> Tokenizer:
        return next(layer for layer in self.layers if isinstance(layer, Tokenizer))

    def ensemble(self) -> Ensemble | None:
        return next((layer for layer in self.layers if isinstance(layer, Ensemble)), None)

    def members(self) -> list[TextClassifier]:
        """An ensemble's models, or just this one."""
        ensemble = self.ensemble()
        return list(ensemble.members) if ensemble else [self]

    def knows_a_token(self, ids: tf.RaggedTensor) -> tf.Tensor:
        """For each text's ids. An unknown word's known character n-grams do not count."""
        limit, unknown = self.lookup.size, UNKNOWN
        for layer in self.layers:
            if isinstance(layer, NgramHasher):
                limit = FIRST_KNOWN + int(np.searchsorted(self.lookup.known, layer.buckets))
            if isinstance(layer, WordPieceTokenizer) and layer.unknown in self.lookup.tokens:
                unknown = FIRST_KNOWN + self.lookup.tokens.index(layer.unknown)
        known = (
            (ids.values >= FIRST_KNOWN) & (ids.values < limit) & tf.not_equal(ids.values, unknown)
        )
        before = tf.gather(
            tf.concat([[0], tf.cumsum(tf.cast(known, tf.int32))], 0), ragged.splits_of(ids)
        )
        return before[1:] > before[:-1]

    def confident(self, texts: Any) -> Any:
        """The SavedModel's `confident`, for a model that was trained with a target precision."""
        if not all(head.least_score for head in self.heads):
            raise ValueError("This model was trained without --target_precision.")
        strings = tf.constant(as_bytes(texts), tf.string)
        ids = [keras.Function(each.input, each.encoded_text[0])(strings) for each in self.members()]
        known = np.any(
            [m.knows_a_token(own) for m, own in zip(self.members(), ids, strict=True)], 0
        )
        results = {}
        for head in self.heads:
            best = head.ranked(keras.Function(self.input, head.input)(strings), 1)["scores"][:, 0]
            results[head.task] = known & (best.numpy() >= head.least_score)
        return results if len(results) > 1 else results.popitem()[1]

    def predict(self, x: Any, batch_size: int | None = None, *args: Any, **kwargs: Any) -> Any:
        """Scores a string, or a list, array, Series or tensor of them; or a `tf.data.Dataset`."""
        if isinstance(x, tf.data.Dataset):
            return super().predict(x, batch_size, *args, **kwargs)
        results = in_batches(self._score, as_bytes(x), batch_size)
        if len(results) == 1:
            return results[0]
        return keras.tree.map_structure(lambda *parts: np.concatenate(parts), *results)

    @functools.cached_property
    def _score(self) -> Callable[[list[bytes]], Any]:
        one_device = len(tf.config.get_visible_devices()) == 1

        @functools.cache
        def traced(executor: str) -> Any:
            """One graph for each executor, as they run loops in different forms."""
            function = tf.function(self.call, autograph=False)
            return function.get_concrete_function(tf.TensorSpec([None], tf.string))

        def score(texts: list[bytes]) -> Any:
            executor = "SINGLE_THREADED_EXECUTOR" if one_device and is_small(texts) else ""
            with tf.experimental.function_executor_type(executor):
                with _TRACING:
                    graph = traced(executor)
                # Matching arguments to the signature would take as long as a short text's graph.
                outputs = graph._call_flat([tf.constant(texts, tf.string)], graph.captured_inputs)
            return tf.nest.map_structure(lambda output: output.numpy(), outputs)

        return score

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"format_version": FORMAT_VERSION}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> TextClassifier:
        config = dict(config)
        if (version := config.pop("format_version")) > FORMAT_VERSION:
            raise ValueError(f"The model has format {version}, from a newer tfclf. Upgrade tfclf.")
        return super().from_config(config, custom_objects)


def assembled(
    members: Sequence[TextClassifier], shares: Sequence[float], head: Head
) -> TextClassifier:
    """An ensemble, with a copy of a head that takes logits."""
    text = keras.Input((), dtype="string", name="text")
    copy = head.after_projection()
    copy.set_weights(head.get_weights())
    return TextClassifier(text, copy(Ensemble(members, shares)(text)))
