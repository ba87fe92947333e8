"""One model that `tune` trained, and what it would cost to finish."""

import dataclasses
import time
from typing import Any

import numpy as np

from tfclf import flags
from tfclf.training.fitting import Training
from tfclf.training.tasks import Task

# Saving, exporting and checking take about this many times as long as tracing the model once.
_TRACES_IN_AN_EXPORT = 11


@dataclasses.dataclass
class Trial:
    """`row` is its line on the leaderboard. `training` is dropped once it is out of the running."""

    given: dict[str, Any]
    row: dict[str, Any]
    training: Training | None
    logits: np.ndarray | None
    refit_seconds: float
    export_seconds: float

    @classmethod
    def measure(
        cls, training: Training, given: dict[str, Any], chosen: dict[str, Any], tasks: list[Task]
    ) -> Trial:
        model, progress = training.result().model, training.joint.progress
        texts = tasks[0].dev.texts[:200]
        tracing = _seconds(model, [""])
        latency = np.median([_seconds(model, [text]) for text in texts[:9]])
        tested = sum(len(task.test or ()) for task in tasks) / len(texts)
        # A large batch has a graph of its own, which the first call traces.
        testing = tested and tested * min(_seconds(model, texts) for _ in range(2))
        dev = np.mean([each.score() for each in training.joint.dev_sets.values()], 0)
        row = {
            "flags": " ".join(flags.as_flag(*item) for item in chosen.items()),
            "dev_score": float(dev[0]),
            "dev_loss": float(dev[1]),
            "latency_ms": float(1000 * latency),
            "megabytes": 4 * model.count_params() / 1e6,
            "share": 0.0,
        }
        head, features = training.heads[tasks[0].name], training.dev_features[tasks[0].name]
        epoch = np.median([each["seconds"] for each in progress.history]) * progress.parts
        growth = 1 + len(tasks[0].dev) / len(tasks[0].train)
        return cls(
            given,
            row,
            training,
            head.logits(features).numpy() if len(tasks) == 1 and head.units <= 2000 else None,
            float(training.refits * training.joint.refit_epochs * epoch * growth),
            _TRACES_IN_AN_EXPORT * tracing + testing,
        )


def _seconds(model: Any, texts: list[str]) -> float:
    start = time.perf_counter()
    model.predict(texts)
    return time.perf_counter() - start
