"""`tune`: training as many models as the time allows, and keeping the best or a blend."""

import contextlib
import dataclasses
import logging
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import optuna
import tensorflow as tf

from tfclf.errors import UserError
from tfclf.layers.text_classifier import assembled
from tfclf.training import blend, resolution, search_space
from tfclf.training.calibration import calibrate
from tfclf.training.fitting import Fitted, Training
from tfclf.training.monitor import Progress, Watch
from tfclf.training.search_space import Flags
from tfclf.training.start import Start
from tfclf.training.tasks import Task
from tfclf.training.trial import Trial

_log = logging.getLogger(__name__)
_RUNNERS_UP = 3
_MOST_FAILURES = 6
_TIMED_STEPS = 12
# For the report, for opening the export, and for estimates that were too low.
_SPARE_SECONDS = 6.0


class _TooSlow(optuna.TrialPruned):
    """Nor is there time for a slower model."""


class Search:
    """`deadline`, on the monotonic clock, is when the export must be done."""

    def __init__(
        self,
        given: dict[str, Any],
        tasks: list[Task],
        start: Start,
        strategy: tf.distribute.Strategy,
        deadline: float,
    ) -> None:
        if not all(task.dev for task in tasks):
            raise UserError("tune needs dev rows. Pass --dev, or raise --dev_fraction.")
        self._given, self._tasks, self._start, self._strategy = given, tasks, start, strategy
        self._deadline = deadline - _SPARE_SECONDS
        self._trials: list[Trial] = []
        self._members: list[Trial] = []
        self._failures: list[Exception] = []
        self._setup_seconds = 0.0

    def run(self) -> tuple[Fitted, dict[str, Any]]:
        """The model, and the settings of its weightiest member."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(n_startup_trials=4, seed=self._given.get("seed", 0)),
            pruner=optuna.pruners.MedianPruner(n_startup_trials=4, n_warmup_steps=5),
        )
        firsts = search_space.first_trials(resolution.facts_of(self._given, self._tasks))
        if "model" not in self._given:
            for first in firsts:
                study.enqueue_trial({"model": first["model"]})
        models, tried = search_space.MODELS, 0
        too_slow: set[str] = set()
        while not self._trials or self._seconds_to_search() > 2 * self._setup_seconds:
            trial = study.ask()
            model = self._given.get("model") or trial.suggest_categorical("model", models)
            planned = firsts[trial.number] if trial.number < len(firsts) else None
            if model in too_slow:
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                continue
            tried += 1
            try:
                row = self._try(trial, model, planned)
                _log.info("Trial %d: dev %.4f, %s", tried, row["dev_score"], row["flags"])
                study.tell(trial, row["dev_score"])
            except optuna.TrialPruned as reason:
                _log.info("Trial %d of %s was dropped: %s.", tried, model, reason)
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                if isinstance(reason, _TooSlow) and model != self._trials[0].given["model"]:
                    too_slow.update(models[max(models.index(model), 1) :])
            except (UserError, tf.errors.OpError, MemoryError) as error:
                _log.info("Trial %d of %s failed: %s", tried, model, error)
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
                self._failures.append(error)
                if not self._trials and len(self._failures) == _MOST_FAILURES:
                    raise self._failures[0] from None
        return self._finish(), self._members[0].given

    def _try(self, trial: optuna.Trial, model: str, planned: Flags | None) -> dict[str, Any]:
        """Trains the `planned` settings to their end, or else ones that Optuna proposes."""
        began = time.monotonic()
        given = search_space.for_model(model, self._given)
        start = self._start.for_settings(given)
        with _quiet():
            chosen = planned or search_space.around(
                trial, resolution.resolve(given, self._tasks, start)[0]
            )
            chosen = {name: value for name, value in chosen.items() if name not in given}
            settings, _ = resolution.resolve(given | chosen, self._tasks, start)
            # A blend's own threshold is set at the end, and one member may not reach it alone.
            settings = dataclasses.replace(settings, target_precision=0.0)
            training = Training(self._tasks, settings, start, self._strategy)
            self._setup_seconds = max(self._setup_seconds, time.monotonic() - began)
            training.fit(self._watch(trial, prunes=not planned))
        done = Trial.measure(training, given | chosen, {"model": model} | chosen, self._tasks)
        self._trials.append(done)
        self._choose()
        return done.row

    def _watch(self, trial: optuna.Trial, prunes: bool) -> Watch:
        first_step_at, reported = 0.0, 0

        def watch(progress: Progress) -> bool:
            nonlocal first_step_at, reported
            now, left = time.monotonic(), self._seconds_to_search()
            if progress.step == 1:  # which builds the graph
                first_step_at = now
            if not self._trials:
                return left < 2 * self._setup_seconds + _SPARE_SECONDS
            each = (now - first_step_at) / max(progress.step - 1, 1)
            needed = each * (progress.steps - progress.step) + self._trials[-1].export_seconds
            if left < 0 or (progress.step == _TIMED_STEPS and needed > left):
                raise _TooSlow("it would not end in time")
            if len(progress.history) > reported and "dev_score" in progress.history[-1]:
                reported = len(progress.history)
                # By tenths of the plan, since models differ in their epochs.
                tenth = 10 * progress.step // progress.steps
                if tenth not in trial.user_attrs.get("tenths", []):
                    trial.set_user_attr("tenths", [tenth])
                    trial.report(progress.history[-1]["dev_score"], tenth)
                if prunes and trial.should_prune():
                    raise optuna.TrialPruned("it is behind the others")
            return False

        return watch

    def _seconds_to_search(self) -> float:
        finishing = sum(each.refit_seconds + each.export_seconds for each in self._members)
        return self._deadline - time.monotonic() - finishing

    def _choose(self) -> None:
        running = [each for each in self._trials if each.training]
        ranking = sorted(range(len(running)), key=lambda place: -running[place].row["dev_score"])
        shares = {ranking[0]: 1.0}
        logits = [each.logits for each in running if each.logits is not None]
        if len(logits) > 1 and running[0].training:
            task = self._tasks[0]
            head = blend.on_logits(running[0].training.heads[task.name])
            shares = blend.choose(head, logits, task.space.targets(task.dev))
        self._members = [running[place] for place in shares]
        for place, each in enumerate(running):
            each.row["share"] = shares.get(place, 0.0)
            if place not in (0, *shares, *ranking[:_RUNNERS_UP]):
                each.training = None

    def _finish(self) -> Fitted:
        exporting = sum(each.export_seconds for each in self._members)
        trainings = [each.training for each in self._members if each.training]
        precision = self._given.get("target_precision", 0.0)
        if len(trainings) == 1 and precision:
            trainings[0].judge(precision)
        for member, training in zip(self._members, trainings, strict=True):
            if time.monotonic() + member.refit_seconds + exporting < self._deadline:
                with _quiet():
                    training.refit()
        fitted = trainings[0].result()
        if len(trainings) > 1:
            task, shares = self._tasks[0], [each.row["share"] for each in self._members]
            head = blend.on_logits(fitted.model.heads[0])
            model = assembled([each.result().model for each in trainings], shares, head)
            logits = np.sum([each.row["share"] * each.logits for each in self._members], 0)
            dev = calibrate(model.heads[0], logits, task, precision)[1]
            fitted = Fitted(model, fitted.training, {task.name: dev})
        rows = sorted((each.row for each in self._trials), key=lambda row: -row["dev_score"])
        fitted.training["leaderboard"] = rows
        return fitted


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """A trial gets one line."""
    logs = [logging.getLogger(f"tfclf.{name}") for name in ("training", "pipelines")]
    for log in logs:
        log.setLevel(logging.WARNING)
    try:
        yield
    finally:
        for log in logs:
            log.setLevel(logging.NOTSET)
