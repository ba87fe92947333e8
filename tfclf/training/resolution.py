"""The user's settings, completed by the model's defaults for this data."""

import dataclasses
import logging
import os
from typing import Any

import tensorflow as tf

from tfclf import flags
from tfclf.architectures import ARCHITECTURES
from tfclf.architectures.architecture import DataFacts
from tfclf.pipelines.hub_tables import PREFIX, HubTable
from tfclf.pipelines.lines import STDIN
from tfclf.settings import TrainSettings
from tfclf.training.start import Start
from tfclf.training.tasks import Task

_log = logging.getLogger(__name__)
_LATER_RATE = 0.5  # of the first training's, so that first steps undo little
_DATA = ("train", "dev", "test")
_PATHS = (
    *_DATA,
    "model_dir",
    "embeddings",
    "label_descriptions",
    "init_from",
    "cache_dir",
    "tensorboard",
)


def facts_of(given: dict[str, Any], tasks: list[Task]) -> DataFacts:
    rows = sum(len(task.train) for task in tasks)
    return DataFacts(
        rows=rows,
        mean_bytes=sum(task.train.texts.byte_count for task in tasks) / rows,
        labels=max(len(task.space.labels) for task in tasks),
        heads=tuple(task.space.head for task in tasks),
        given=given,
    )


def resolve(given: dict[str, Any], tasks: list[Task], start: Start) -> tuple[TrainSettings, str]:
    """The complete settings, and a flag file that repeats them."""
    asked, embeddings = TrainSettings(**given), start.embeddings
    facts = facts_of(given, tasks)
    heads = facts.heads
    defaults = ARCHITECTURES[asked.model].defaults(facts)
    unused = {
        field.name
        for field in dataclasses.fields(asked)
        if field.metadata["by_model"] and field.name not in defaults
    }
    if asked.target_precision:
        defaults["refit"] = False  # the threshold holds for the weights that it was measured on
    if start.earlier:
        unused.add("embeddings")
        for rate in ("learning_rate", "table_learning_rate"):
            defaults[rate] = _LATER_RATE * defaults.get(rate, getattr(asked, rate))
    if not tf.config.list_physical_devices("GPU"):
        unused.add("mixed_precision")
    if embeddings is None:
        unused |= {"max_extra_tokens", "pretrained_scale"}
    elif given.get("embedding_dim") != embeddings.dim:
        defaults["embedding_dim"] = embeddings.dim
        unused.add("embedding_dim")
    if isinstance(embeddings, HubTable):
        unused.add("tokenizer")
    used = {name: value for name, value in given.items() if name not in unused}
    settings = dataclasses.replace(TrainSettings(**defaults | used), head=heads)

    if "softmax" not in heads:
        unused.add("label_smoothing")
    if set(heads) == {"regression"}:
        unused |= {"class_weights", "top_k", "label_separator"}
    if not any(task.held_out for task in tasks):
        unused |= {"dev_fraction", "max_dev_rows", "refit"}
    if ignored := [f"--{name}" for name in given if name in unused]:
        _log.info("Not used by this run of --model=%s: %s.", settings.model, ", ".join(ignored))

    values = {name: value for name, value in vars(settings).items() if name not in unused}
    values["embedding_dim"] = settings.embedding_dim  # for --init_from, even if vectors set it
    for name in _PATHS:
        if name in values:
            paths = values[name]
            if isinstance(paths, str):
                paths = paths.split(",") if settings.tasks and name in _DATA else [paths]
            values[name] = ",".join(map(_absolute, paths))
    return settings, flags.flag_file(values, given)


def _absolute(path: Any) -> str:
    if not isinstance(path, str):
        return ""  # a DataFrame
    return path if path in ("", STDIN) or path.startswith(PREFIX) else os.path.abspath(path)
