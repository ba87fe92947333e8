"""Choosing a few trained models whose logits, added up, do better than any one's."""

import collections
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tfclf import layers

_MOST_MEMBERS = 4
_PICKS = 7
# Each member slows serving, so it must lower the loss by this share.
_LEAST_GAIN = 0.003
_SCALES = (1.0, 1.15, 1.3, 1.6)
_STANDARD_ERRORS = 2


def on_logits(head: layers.Head) -> layers.Head:
    """A head like this one that passes logits on as they are, with no smoothing in its loss."""
    plain = head.after_projection()
    plain.bias.assign(tf.zeros(plain.bias.shape))
    plain.label_smoothing = plain.least_score = 0.0
    return plain


def choose(
    head: layers.Head, logits: Sequence[np.ndarray], targets: np.ndarray
) -> dict[int, float]:
    """Shares by place in `logits`, picked greedily with replacement. `head` is `on_logits`.

    The dev loss judges, as a score on a thousand rows moves by chance more than models differ.
    The first model stays alone unless the gain over it is beyond chance: among many picks, some
    always look better on a hundred rows.
    """

    def losses(picks: list[int]) -> np.ndarray:
        mean = np.mean([logits[pick] for pick in picks], 0)
        scaled = (head.example_losses(mean * each, targets).numpy() for each in _SCALES)
        return min(scaled, key=np.sum)

    def cost(picks: list[int]) -> float:
        return float(losses(picks).mean() * (1 + _LEAST_GAIN * len(set(picks))))

    picks: list[int] = []
    tried = []
    for _ in range(_PICKS):
        allowed = range(len(logits)) if len(set(picks)) < _MOST_MEMBERS else set(picks)
        value, picks = min((cost([*picks, pick]), [*picks, pick]) for pick in allowed)
        tried.append((value, picks))
    best = min(tried)[1]
    gains = losses([0]) - losses(best)
    if gains.mean() <= _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)):
        return {0: 1.0}
    return {pick: count / len(best) for pick, count in collections.Counter(best).most_common()}
