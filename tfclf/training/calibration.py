"""Making a head's scores mean what they say, from rows that its weights never saw."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfclf import intervals, layers, metrics
from tfclf.errors import UserError
from tfclf.predictions import as_rows
from tfclf.training.dev_scores import RANKED, hits
from tfclf.training.tasks import Task

_SCALES = 2.0 ** np.arange(-2, 2.5, 0.5)
# Keeps a few rows, all right or all wrong, from deciding.
_PRIOR = 4.0
_CALIBRATED_RANKS = 10
# Of the right answers, what a factor must keep.
_KEPT_SHARE = 0.995
_THRESHOLDS = np.linspace(0.04, 0.8, 39)
_SCORES_AT_ONCE = 2**22
# A label with this many dev rows gets a threshold halfway from the common one to its own.
_HALF_TRUST = 20


@dataclasses.dataclass(frozen=True)
class Calibration:
    """A linear map of the logits, each label's threshold, and the least score that is confident."""

    scale: float = 1.0
    shift: float = 0.0
    thresholds: list[float] = dataclasses.field(default_factory=list)
    least_score: float = 0.0

    def apply(self, head: layers.Head) -> None:
        head.scale_logits(self.scale, self.shift)
        head.least_score = self.least_score
        if self.thresholds:
            head.thresholds.assign(self.thresholds)


def calibrate(
    head: layers.Head, features: np.ndarray, task: Task, target_precision: float
) -> tuple[Calibration, metrics.Evaluation]:
    """Calibrates the head on the task's dev rows, whose `features` are given, and scores those."""
    found = Calibration()
    if head.label_count:
        targets = task.space.targets(task.dev)
        if head.kind == "multilabel":
            scale, shift = _best_line(head, features, targets)
        else:
            scale, shift = _best_scale(head, features, targets), 0.0
        head.scale_logits(scale, shift)
        scores, indices = _best_labels(head, features, RANKED)
        right = hits(indices, targets)
        thresholds = []
        if head.kind == "multilabel":
            thresholds = _thresholds(scores, indices, right, targets, head.label_count).tolist()
            head.thresholds.assign(thresholds)
        if target_precision:
            scores, indices = _best_labels(head, features, 1)
            right = hits(indices, targets)
            head.least_score = least_score(scores[:, 0], right[:, 0], target_precision)
        found = Calibration(scale, shift, thresholds, head.least_score)

    labels = np.array([label.encode() for label in head.labels], object)
    rows = []
    for outputs in _ranked(head, features, max(metrics.RANKS)):
        if "indices" in outputs:
            outputs["labels"] = labels[outputs["indices"]]
        if head.least_score:
            outputs["confident"] = outputs["scores"][:, 0] >= head.least_score
        rows += as_rows(outputs, max(metrics.RANKS))
    return found, metrics.evaluate([rows], task.dev, task.space)


def least_score(scores: np.ndarray, right: np.ndarray, precision: float) -> float:
    """The lowest score above which the precision's lower confidence bound reaches the target."""
    order = np.argsort(-scores, kind="stable")
    scores = scores[order]
    bounds = np.array(intervals.of_share(right[order].cumsum(), np.arange(len(order)) + 1)[0])
    bounds[:-1][scores[:-1] == scores[1:]] = 0  # no threshold parts equal scores
    if bounds.max() < precision:
        raise UserError(
            f"--target_precision={precision} is out of reach: the {len(scores):,} dev rows support "
            f"at most {np.floor(1000 * bounds.max()) / 1000}. Lower it, or give more rows to dev "
            "(--dev, or --dev_fraction and --max_dev_rows)."
        )
    return float(max(scores[np.flatnonzero(bounds >= precision)[-1]], 1e-30))


def _best_scale(head: layers.Head, features: np.ndarray, targets: np.ndarray) -> float:
    """By the log loss of the best label's score as a forecast of whether it is right."""
    every = 1 + len(features) * head.units // (2 * _SCORES_AT_ONCE)
    features, targets = features[::every], targets[::every]
    weights = head.get_weights()
    losses, right_counts = np.zeros((2, len(_SCALES)))
    for place, scale in enumerate(_SCALES):
        head.scale_logits(scale)
        scores, indices = _best_labels(head, features, 1)
        head.set_weights(weights)
        right = hits(indices, targets)
        right_counts[place], chances = right.sum(), np.where(right, scores, 1 - scores)
        losses[place] = _PRIOR / 2 * np.log(scale) ** 2 - np.log(chances.clip(1e-4)).sum()
    # In a tree, a factor also reorders the labels, and wrong answers are easy to forecast.
    losses[right_counts < _KEPT_SHARE * right_counts[_SCALES == 1]] = np.inf
    best = int(np.argmin(losses))
    around = slice(max(best - 1, 0), best + 2)
    if np.isfinite(losses[around]).sum() < 3:
        return float(_SCALES[best])
    curve, slope, _ = np.polyfit(np.log(_SCALES[around]), losses[around], 2)
    return float(np.exp(-slope / (2 * curve)))


def _best_line(head: layers.Head, features: np.ndarray, targets: np.ndarray) -> list[float]:
    """Platt's scale and shift, by Newton's method, for the labels that a user is likely to see."""
    scores, indices = _best_labels(head, features, _CALIBRATED_RANKS)
    chances = scores.ravel().astype(float).clip(1e-30, 1 - 1e-7)
    inputs = np.stack([np.log(chances / (1 - chances)), np.ones(len(chances))], 1)
    right, line = hits(indices, targets).ravel(), np.zeros(2)
    for _ in range(20):
        said = (1 + np.tanh(inputs @ line / 2)) / 2
        slope = inputs.T @ (said - right) + _PRIOR * (line - [1, 0])
        line -= np.linalg.solve(inputs.T * said * (1 - said) @ inputs + _PRIOR * np.eye(2), slope)
    return [max(float(line[0]), 0.01), float(line[1])]  # never reversing the labels' order


def _thresholds(
    scores: np.ndarray, indices: np.ndarray, right: np.ndarray, targets: np.ndarray, count: int
) -> np.ndarray:
    """For the best micro-F1: one for all labels, and from there toward each label's own best."""
    selected = [scores >= threshold for threshold in _THRESHOLDS]
    given, found = (
        np.array([np.bincount(indices[each & mask], minlength=count) for each in selected])
        for mask in (True, right)
    )
    support = np.bincount(targets[targets >= 0].astype(int), minlength=count)
    f1 = 2 * found.sum(1) / (given.sum(1) + support.sum()).clip(1)
    common = _THRESHOLDS[np.argmax(f1 - 1e-9 * np.abs(_THRESHOLDS - 0.5))]
    # A selection raises F1 if its chance of being right is over half of F1.
    gains = found - given * f1.max() / 2 - 1e-9 * np.abs(_THRESHOLDS - common)[:, None]
    trust = support / (support + _HALF_TRUST)
    return np.asarray(common + trust * (_THRESHOLDS[gains.argmax(0)] - common))


def _best_labels(head: layers.Head, features: np.ndarray, k: int) -> list[np.ndarray]:
    batches = list(_ranked(head, features, k))
    return [np.concatenate([each[key][:, :k] for each in batches]) for key in ("scores", "indices")]


def _ranked(head: layers.Head, features: np.ndarray, k: int) -> Iterator[dict[str, np.ndarray]]:
    size = max(_SCORES_AT_ONCE // head.units, 1)
    for start in range(0, len(features), size):
        outputs = head.ranked(tf.constant(features[start : start + size]), k)
        yield {key: value.numpy() for key, value in outputs.items()}
