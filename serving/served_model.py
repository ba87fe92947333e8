"""An export, run the way TensorFlow Serving runs it."""

import importlib
import pathlib
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf import config_pb2

from tfclf.errors import UserError
from tfclf.layers.text_batches import is_small
from tfclf.serving import manifest

Outputs = dict[str, np.ndarray]


class ServedModel:
    """A SavedModel in a v1 Session."""

    def __init__(self, folder: pathlib.Path) -> None:
        self.tasks = manifest.read(folder)
        self._session = tf.compat.v1.Session(graph=tf.Graph())
        try:
            if b"Wordpiece" in (folder / "saved_model.pb").read_bytes():
                importlib.import_module("tensorflow_text")  # registers the WordPiece op
            with self._session.graph.as_default():
                self.meta_graph = tf.compat.v1.saved_model.load(
                    self._session, ["serve"], str(folder)
                )
        except (OSError, DecodeError, tf.errors.OpError) as error:
            raise UserError(f"{folder} is damaged. Copy or train the model again.") from error
        self.signatures = {
            name: signature
            for name, signature in self.meta_graph.signature_def.items()
            if signature.inputs
        }
        self._callables: dict[tuple[str, bool], Callable[[np.ndarray], list[np.ndarray]]] = {}

    def run(self, signature: str, texts: Sequence[str | bytes]) -> Outputs:
        """The signature's outputs for one batch. Strings come as bytes."""
        key = signature, is_small(texts)
        if key not in self._callables:
            self._callables[key] = self._prepared(*key)
        results = self._callables[key](np.array(texts, object))
        return dict(zip(sorted(self.signatures[signature].outputs), results, strict=True))

    def _prepared(self, name: str, small: bool) -> Callable[[np.ndarray], list[np.ndarray]]:
        """A call without `Session.run`'s Python, which takes as long as a short text's graph."""
        inputs, outputs = self.signatures[name].inputs, self.signatures[name].outputs
        options = config_pb2.CallableOptions(
            feed=[tensor.name for tensor in inputs.values()],
            fetch=[outputs[key].name for key in sorted(outputs)],
            run_options={"inter_op_thread_pool": -1 if small else 0},
        )
        return self._session._make_callable_from_options(options)
