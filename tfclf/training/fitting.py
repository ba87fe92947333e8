"""From tasks to a trained model."""

import contextlib
import dataclasses
import json
import pathlib
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import tfclf
from tfclf import layers, metrics
from tfclf.settings import TrainSettings
from tfclf.training import language_model, network
from tfclf.training.calibration import Calibration, calibrate
from tfclf.training.checkpoint import Checkpoint
from tfclf.training.encoding import Encoding, encode
from tfclf.training.monitor import Watch
from tfclf.training.stage import Stage
from tfclf.training.start import Start
from tfclf.training.tasks import Task
from tfclf.training.trainer import Trainer

_MIXED_PRECISION = "auto_mixed_precision"
_FINE_TUNING_RATE = 0.3  # of the joint training's
# These do not change what a step does, and files count by their contents.
_NOT_IDENTITY = (
    *("train", "dev", "test", "model_dir", "cache_dir", "embeddings", "init_from", "tensorboard"),
    *("label_descriptions", "top_k", "stored_table_mb", "report_examples", "folds"),
)


@dataclasses.dataclass(frozen=True)
class Fitted:
    """A trained model, facts about its training, and how it did on each task's dev rows."""

    model: layers.TextClassifier
    training: dict[str, Any]
    dev: dict[str, metrics.Evaluation]


class Training:
    """Call `fit`, and then `refit` if it is wanted; `result` is the model as it then stands.

    With a `checkpoint` path, whatever an interrupted run has done is not done again.
    """

    def __init__(
        self,
        tasks: list[Task],
        settings: TrainSettings,
        start: Start,
        strategy: tf.distribute.Strategy | None = None,
        checkpoint: pathlib.Path | None = None,
    ) -> None:
        self.settings, self._tasks, self._strategy = settings, tasks, strategy
        keras.utils.set_random_seed(settings.seed)
        self._encoding = encoding = encode(tasks, settings, start)
        with self._scope():
            heads = network.build(tasks, encoding, settings, start.earlier)
            trainer = Trainer(encoding.encoded, heads, settings.anchor_weight, settings.adversarial)
            self.joint = Stage("", trainer, range(len(tasks)), encoding, settings)
            tuning = _fine_tuning(tasks, heads, encoding, settings)
            self._stages = [*_pretraining(heads, encoding, settings), self.joint, *tuning]
            self._final = tuning or [self.joint]
            self.refits = any(map(len, encoding.held_out_rows))
            firsts = [stage.trainer for stage in self._stages if self.refits and not stage.source]
            self._first_values = [(w, w.numpy()) for each in firsts for w in each.trainable_weights]
            variables = {id(each): each for stage in self._stages for each in stage.variables}
            self._checkpoint = Checkpoint(checkpoint, self._identity(), list(variables.values()))
        self.heads = {head.task: head for stage in self._final for head in stage.trainer.heads}
        self.dev_features: dict[str, np.ndarray] = {}

    def fit(self, watch: Watch | None = None) -> None:
        """Trains, and then calibrates and scores while the weights have not seen the dev rows."""
        with self._scope():
            for stage in self._stages:
                stage.fit(self._checkpoint, watch)
        if "dev" not in self._checkpoint.notes:
            self.judge(self.settings.target_precision)

    def judge(self, target_precision: float) -> None:
        judged, earlier = {}, self._checkpoint.notes.get("dev", {})
        for number, dev_set in (pair for stage in self._final for pair in stage.dev_sets.items()):
            task = self._tasks[number]
            features = self.dev_features[task.name] = dev_set.features()
            found = calibrate(dev_set.head, features, task, target_precision)
            judged[task.name] = [dataclasses.asdict(found[0]), dataclasses.asdict(found[1])]
            if earlier:  # this map of the logits came on top of that one
                now, before = judged[task.name][0], earlier[task.name][0]
                now["shift"] += now["scale"] * before["shift"]
                now["scale"] *= before["scale"]
        self._checkpoint.notes["dev"] = judged

    def refit(self) -> None:
        """Trains again from the start, with the held-out rows too."""
        if not self.refits:
            return
        notes = self._checkpoint.notes
        with self._scope():
            if not notes.get("refitting"):
                notes["refitting"] = True
                for weight, value in self._first_values:
                    weight.assign(value)
            for stage in self._stages:
                stage.refit(self._checkpoint)
        for name, (calibration, _) in notes["dev"].items():
            Calibration(**calibration).apply(self.heads[name])

    def result(self) -> Fitted:
        encoding, progress, notes = self._encoding, self.joint.progress, self._checkpoint.notes
        outputs = {name: head.output for name, head in self.heads.items()}
        model = layers.TextClassifier(
            encoding.text, outputs if len(outputs) > 1 else outputs[self._tasks[0].name]
        )
        if isinstance(self.joint.trainer.weights[0].value, tf.distribute.DistributedValues):
            model, mirrored = model.from_config(model.get_config()), model
            model.set_weights(mirrored.get_weights())
        rows = encoding.train_rows + (encoding.held_out_rows if "refitting" in notes else [])
        training = {
            "examples": sum(map(len, rows)),
            "cut_share": encoding.cut_share,
            "epochs": -(-progress.step // progress.epoch_steps),
            "kept_epoch": progress.kept_step / progress.epoch_steps,
            "history": progress.history,
        }
        if encoding.pretrained:
            training["embedding_coverage"] = encoding.pretrained.coverage
        if len(self._tasks) > 1:
            training["left_out"] = {task.name: task.left_out for task in self._tasks}
        dev = {name: metrics.Evaluation(**each) for name, (_, each) in notes["dev"].items()}
        return Fitted(model, training, dev)

    def complete(self) -> Fitted:
        self.fit()
        self.refit()
        return self.result()

    def _identity(self) -> str:
        return json.dumps(
            [
                tfclf.__version__,
                {
                    key: value
                    for key, value in vars(self.settings).items()
                    if key not in _NOT_IDENTITY
                },
                [(task.space.labels, len(task.train), len(task.dev)) for task in self._tasks],
                self._encoding.corpus.digest,
                tf.distribute.get_strategy().num_replicas_in_sync,
            ]
        )

    @contextlib.contextmanager
    def _scope(self) -> Iterator[None]:
        """With `mixed_precision`, TensorFlow rewrites the GPU's part of the graphs run here."""
        options = tf.config.optimizer
        before = options.get_experimental_options().get(_MIXED_PRECISION, False)
        options.set_experimental_options({_MIXED_PRECISION: self.settings.mixed_precision})
        try:
            with (self._strategy or tf.distribute.get_strategy()).scope():
                yield
        finally:
            options.set_experimental_options({_MIXED_PRECISION: before})


def _pretraining(
    heads: list[layers.Head], encoding: Encoding, settings: TrainSettings
) -> list[Stage]:
    if not settings.lm_epochs:
        return []
    counts = encoding.corpus.id_counts(encoding.id_count)
    trainer = Trainer(
        encoding.encoded, [language_model.attach(encoding.encoded[0], heads[0], counts)]
    )
    own = dataclasses.replace(settings, epochs=settings.lm_epochs)
    return [Stage("language model, ", trainer, range(len(heads)), encoding, own, validated=False)]


def _fine_tuning(
    tasks: list[Task], heads: list[layers.Head], encoding: Encoding, settings: TrainSettings
) -> list[Stage]:
    """Each task goes on with its own copy of the network, so that it harms no other."""
    if not settings.fine_tune_epochs:
        return []
    own = dataclasses.replace(
        settings,
        epochs=settings.fine_tune_epochs,
        learning_rate=settings.learning_rate * _FINE_TUNING_RATE,
        table_learning_rate=settings.table_learning_rate * _FINE_TUNING_RATE,
    )
    stages = []
    for number, task in enumerate(tasks):
        head = network.build(tasks, encoding, settings)[number]
        copy = Trainer(encoding.encoded, [head], adversarial=settings.adversarial)
        source = Trainer(encoding.encoded, [heads[number]])
        stages.append(Stage(f"fine-tuning {task.name}, ", copy, [number], encoding, own, source))
    return stages
