import keras
import numpy as np
import pandas as pd
import pytest

import tfclf
from tests import data
from tfclf import layers
from tfclf.architectures.architecture import DataFacts
from tfclf.errors import UserError
from tfclf.training import blend, search, search_space


def test_models_that_know_different_rows_are_blended_and_a_poor_one_is_not():
    targets = (np.arange(100) % 2).astype("f")[:, None]
    right = 4 * np.eye(2, dtype="f")[np.arange(100) % 2]
    first_half = (np.arange(100) < 50)[:, None]
    head = layers.SoftmaxHead(["a", "b"])
    head.build((None, 2))
    logits = [right * first_half, -right, right * ~first_half]
    assert blend.choose(blend.on_logits(head), logits, targets) == {0: 0.5, 2: 0.5}


@pytest.mark.parametrize(("rows", "shares"), [(10, {0: 1.0}), (1000, {1: 1.0})])
def test_the_first_model_gives_way_only_to_a_gain_beyond_chance(rows, shares):
    head = layers.SoftmaxHead(["a", "b"])
    head.build((None, 2))
    first = np.tile(np.float32([1, 0]), (rows, 1))
    second = first.copy()
    second[: rows // 10, 0] = 9
    targets = np.zeros((rows, 1), "f")
    assert blend.choose(blend.on_logits(head), [first, second], targets) == shares


@pytest.mark.parametrize("head", ["softmax", "multilabel"])
def test_planned_trials_differ_and_leave_given_settings_alone(head):
    def planned(**given):
        return search_space.first_trials(DataFacts(1000, 80, 3, (head,), given))

    assert {trial["model"] for trial in planned()} == set(search_space.MODELS)
    assert not any("embedding_mode" in trial for trial in planned())
    assert planned(model="fasttext", word_ngrams=2) == [{"model": "fasttext"}]
    assert planned(model="lstm_shared") == [{"model": "lstm_shared"}]
    assert planned(model="cnn", embeddings="x", filter_widths=(5,)) == [
        {"model": "cnn"},
        {"model": "cnn", "embedding_mode": "static"},
    ]


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """Three trials, of which the second fails and the other two are blended."""
    folder = tmp_path_factory.mktemp("tuned")
    real = search.Search._try

    def attempt(self, trial, *others):
        if trial.number == 1:
            raise UserError("Training diverged.")
        return real(self, trial, *others)

    with pytest.MonkeyPatch.context() as patch:
        planned = [{"model": model} for model in ("fasttext", "rcnn", "lstm")]
        patch.setattr(search_space, "first_trials", lambda _: planned)
        patch.setattr(search.Search, "_try", attempt)
        patch.setattr(blend, "choose", lambda *_: {0: 0.75, 1: 0.25})
        patch.setattr(
            search.Search, "_seconds_to_search", lambda self: 600 * (len(self._trials) < 2)
        )
        rows = pd.DataFrame(data.easy_rows(count=600))
        small = {"embedding_dim": 16, "epochs": 3, "target_precision": 0.8}
        return tfclf.fit(rows, model_dir=folder, time_budget=600, **small), folder


def test_an_ensemble_is_one_keras_model_and_one_export(tuned):
    classifier, folder = tuned
    board = classifier.metrics["train"]["leaderboard"]
    assert sorted(row["flags"] for row in board) == ["--model=fasttext", "--model=lstm"]
    assert sorted(row["share"] for row in board) == [0.25, 0.75]
    assert classifier.metrics["dev"]["accuracy"] == 1
    model = keras.models.load_model(folder / "model.keras")
    assert len(model.members()) == 2
    served = classifier.predict_proba(data.AWKWARD)
    np.testing.assert_allclose(model.predict(data.AWKWARD), served, atol=1e-5)
    assert classifier.tasks[0].explains
    rows = classifier.explain(["it is the robot", ""])
    assert rows[0]["explanation"][0]["word"] == "robot"
    assert rows[1]["confident"] is False


def test_an_ensemble_is_quantized_but_not_trained_on(tuned):
    rows = pd.DataFrame(data.easy_rows(seed=4))
    assert tuned[0].export(quantize=True, data=rows)["scores"][""]["accuracy"] == 1
    scores = [each.predict_proba(data.AWKWARD) for each in (tuned[0], tfclf.load(tuned[1]))]
    np.testing.assert_allclose(*scores, atol=0.02)
    with pytest.raises(UserError, match="an ensemble cannot be trained on"):
        tfclf.fit(rows, init_from=tuned[1])


def test_with_no_time_left_the_first_model_is_kept_as_it_stands():
    results = tfclf.fit(pd.DataFrame(data.easy_rows()), time_budget=1).metrics["train"]
    assert (len(results["leaderboard"]), results["epochs"]) == (1, 1)
