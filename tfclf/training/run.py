"""One training run, from the given settings to the published files."""

import contextlib
import logging
import os
import pathlib
import time
from typing import Any

from tfclf import model_dir
from tfclf.errors import UserError
from tfclf.pipelines.examples import Examples
from tfclf.pipelines.hub_tables import PREFIX, HubTable
from tfclf.pipelines.lines import STDIN
from tfclf.pipelines.vector_files import VectorFile
from tfclf.settings import TrainSettings
from tfclf.training import inheritance, workers
from tfclf.training import tasks as reading
from tfclf.training.start import Start

_log = logging.getLogger(__name__)


def train(given: dict[str, Any], time_budget: float = 0) -> dict[str, Any]:
    """Returns what `metrics.json` holds. With a budget, it searches the settings not given."""
    deadline = time.monotonic() + time_budget
    given = inheritance.with_structure(given)
    settings = TrainSettings(**given)
    settings.check(given)
    if time_budget and workers.count() > 1:
        raise UserError("tune runs on one machine. Unset TF_CONFIG.")
    path = pathlib.Path(settings.model_dir)
    cache_dir = settings.cache_dir or (settings.model_dir if workers.is_chief() else "")
    files = reading.task_files(settings, cache_dir)
    with model_dir.claim(path) if workers.is_chief() else contextlib.nullcontext() as folder:
        tasks = reading.read_tasks(files, settings)
        fold_tasks = reading.folds(tasks, settings) if settings.folds else []
        tasks = reading.prepare(tasks, settings)
        reading.describe(tasks)
        embeddings = None if settings.init_from else open_embeddings(settings)

        # Importing TensorFlow takes seconds, so everything that can be checked comes first.
        from tfclf.training import cluster, fitting, folds, outputs, resolution, warm_start

        strategy = cluster.strategy_for(settings)
        start = Start(embeddings, warm_start.load(settings.init_from), cache_dir)
        if time_budget:
            from tfclf.training.search import Search

            fitted, given = Search(given, tasks, start, strategy, deadline).run()
            start = start.for_settings(given)
        settings, flag_file = resolution.resolve(given, tasks, start)
        fold_scores = (
            folds.cross_validate(fold_tasks, settings, start) if fold_tasks and folder else {}
        )
        if not time_budget:
            checkpoint = path / model_dir.CHECKPOINT
            fitted = fitting.Training(tasks, settings, start, strategy, checkpoint).complete()
        if not folder:
            return {}
        results = outputs.write(folder, fitted, fold_scores, tasks, settings, flag_file)
        folder.publish()
    return results


def dev_rows(folder: pathlib.Path) -> dict[str, Examples]:
    """A finished run's dev rows by task, if its files are still where they were."""
    try:
        settings = TrainSettings(**model_dir.read_flags(folder))
        piped = STDIN in (settings.train, settings.dev, settings.test)
        files = [] if piped else reading.task_files(settings)
        tasks = reading.prepare(reading.read_tasks(files, settings), settings) if files else []
    except UserError:
        tasks = []
    if not any(task.dev for task in tasks):
        _log.info("This run's dev rows are not at hand. Pass --data to see the cost in accuracy.")
    elif settings.refit and tasks[0].held_out:
        _log.info(
            "The model has trained on its dev rows. For a truer cost, pass new rows as --data."
        )
    return {task.name: task.dev for task in tasks if task.dev}


def open_embeddings(settings: TrainSettings) -> VectorFile | HubTable | None:
    path = settings.embeddings
    if path.startswith(PREFIX) or os.path.isdir(path):
        return HubTable.load(path)
    return VectorFile.probe(settings.source(path).path) if path else None
