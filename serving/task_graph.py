"""One task's graph in an export, on stored rows. It has one part, or one for each member."""

import dataclasses
from collections.abc import Sequence

import tensorflow as tf

from tfclf import layers
from tfclf.serving.stored_rows import StoredRows
from tfclf.serving.task_path import TaskPath, store


@dataclasses.dataclass(frozen=True)
class Part:
    model: layers.TextClassifier
    path: TaskPath
    stored: StoredRows


@dataclasses.dataclass(frozen=True)
class TaskGraph:
    head: layers.Head
    parts: list[Part]
    ensemble: layers.Ensemble | None = None

    @property
    def explains(self) -> bool:
        return any(part.path.explained is not None for part in self.parts)

    def read(self, texts: tf.Tensor) -> dict[str, tf.Tensor]:
        """The head's `features`; and if it may abstain, whether a token of each text is `known`."""
        features, known = [], []
        for part in self.parts:
            ids, *others = part.path.encode(texts)
            features.append(part.path.features(*part.stored(part.path.names, ids), others))
            if self.head.least_score:
                known.append(part.model.knows_a_token(ids))
        outputs = {"features": self.joined(features)}
        return outputs | {"known": tf.reduce_any(known, 0)} if known else outputs

    def joined(self, features: Sequence[tf.Tensor]) -> tf.Tensor:
        """From each part's features to the head's."""
        if not self.ensemble:
            return features[0]
        pairs = zip(self.parts, features, strict=True)
        return self.ensemble.combine([part.path.head.logits(own) for part, own in pairs])


def task_graphs(model: layers.TextClassifier, budget: int, quantize: bool) -> list[TaskGraph]:
    """`budget` is the most bytes that stored per-token tables may add."""
    parts = []
    for member in model.members():
        paths = [TaskPath(member, head) for head in member.heads]
        stored = store(paths, budget // len(model.members()), quantize)
        parts += [Part(member, path, stored) for path in paths]
    if model.ensemble():
        return [TaskGraph(model.heads[0], parts, model.ensemble())]
    return [TaskGraph(part.path.head, [part]) for part in parts]
