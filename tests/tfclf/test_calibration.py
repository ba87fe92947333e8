import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import tfclf
from tests import data
from tfclf import layers
from tfclf.errors import UserError
from tfclf.pipelines.targets import LabelSpace
from tfclf.training import calibration
from tfclf.training.tasks import Task


def calibrated(head, logits, cells):
    head.build((None, head.units))
    head.kernel.assign(np.eye(head.units))
    rows = data.examples(cells)
    task = Task("", 1.0, LabelSpace(head.kind, tuple(head.labels), ","), rows, rows, None, False)
    return calibration.calibrate(head, logits.astype("f"), task, 0.0)


@pytest.mark.parametrize("sharpness", [0.5, 3.0])
def test_the_true_temperature_is_found(sharpness):
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(4000, 3))
    cells = ["abc"[label] for label in (logits + random.gumbel(size=logits.shape)).argmax(1)]
    found, dev = calibrated(layers.SoftmaxHead(list("abc")), sharpness * logits, cells)
    assert found.scale == pytest.approx(1 / sharpness, rel=0.1)
    assert dev.scores["calibration_error"] < 0.02


def test_multilabel_scores_that_are_all_too_low_are_raised():
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(4000, 3))
    present = logits + random.logistic(size=logits.shape) > 0
    cells = [",".join(np.array(list("abc"))[row]) for row in present]
    found, dev = calibrated(layers.MultilabelHead(list("abc")), 2 * logits - 3, cells)
    assert (found.scale, found.shift) == pytest.approx((0.5, 1.5), rel=0.1)
    assert dev.scores["calibration_error"] < 0.03


def test_calibrating_a_tree_costs_no_accuracy():
    # Halving these logits would give every row to the one label with a short path.
    head = layers.HierarchicalSoftmax(counts=[64] + [1] * 64)
    logits = np.full((1000, head.units), 2.0)
    logits[:, -1] *= -head.tree.signs[0] / 2
    twin = layers.HierarchicalSoftmax(counts=[64] + [1] * 64)
    twin.build((None, head.units))
    twin.kernel.assign(np.eye(head.units))
    answer = head.labels[np.argmax(twin(logits[:1].astype("f")))]
    assert answer != "0"
    _, dev = calibrated(head, logits, [answer] * 100 + ["33"] * 900)
    assert dev.scores["accuracy"] == 0.1


def test_a_label_that_never_scores_a_half_gets_its_own_threshold():
    shy = np.arange(1000) < 300
    noise = np.random.default_rng(0).normal(size=1000)
    common = np.arange(1000) % 2 == 0
    logits = np.stack([np.where(common, 1.5, -1.5) + noise, np.where(shy, -2, -6), noise - 9], 1)
    cells = [
        ",".join(["a"] * a + ["b"] * b) for a, b in zip(common.tolist(), shy.tolist(), strict=True)
    ]
    found, dev = calibrated(layers.MultilabelHead(list("abc")), logits, cells)
    assert found.thresholds[1] < 0.5
    assert dev.scores["per_label"]["b"]["f1"] == 1


def test_the_least_score_is_set_by_the_lower_bound():
    scores, right = np.linspace(1, 0, 1000), np.arange(1000) < 500
    answered = (scores >= calibration.least_score(scores, right, 0.9)).sum()
    assert 0.92 < 500 / answered < 0.93
    with pytest.raises(UserError, match=r"20 dev rows support at most 0\.838"):
        calibration.least_score(scores[:20], right[:20], 0.9)
    with pytest.raises(UserError, match="out of reach"):
        calibration.least_score(np.ones(1000), right, 0.9)


@pytest.mark.parametrize("model", ["cnn", "fasttext"])
def test_every_interface_abstains_on_empty_and_unknown_text(tmp_path, model):
    rows = pd.DataFrame(data.easy_rows(count=600) + [("", "last")] * 300)
    small = {"embedding_dim": 16, "epochs": 4, "dev": rows, "model_dir": tmp_path}
    classifier = tfclf.fit(rows, model=model, target_precision=0.9, **small)
    texts, wanted = ["the robot is so", "", "robotics qwfp"], [True, False, False]
    assert [row["confident"] for row in classifier.predict(texts)] == wanted
    served = tf.saved_model.load(tmp_path / "export/1").signatures["serving_default"]
    assert served(text=tf.constant(texts))["confident"].numpy().tolist() == wanted
    assert keras.models.load_model(tmp_path / "model.keras").confident(texts).tolist() == wanted
    assert classifier.evaluate(rows)["coverage"] == pytest.approx(2 / 3, abs=0.02)
