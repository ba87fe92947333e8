import keras
import numpy as np
import pytest
import tensorflow as tf

from tests import data
from tfclf import layers
from tfclf.layers import ragged
from tfclf.settings import MODELS, MULTI_TASK_MODELS
from tfclf.training.adversary import Adversary


def test_vectors_move_up_the_slope_by_a_share_of_their_length_and_are_still_trained():
    ids, weights = (keras.Input((None,), dtype=kind, ragged=True) for kind in ("int32", "float32"))
    distinct, index = layers.DistinctTokens()(ids)
    table = layers.TokenTable(4, 2)
    network = keras.Function([ids, weights], layers.Bag()(table(distinct), index, weights))
    table.table.assign([[0, 0], [9, 9], [3, 0], [0, 4]])
    batch = [
        ragged.packed(tf.constant(each), tf.constant([0, 1, 2])) for each in ([2, 3], [1.0, 1.0])
    ]

    def loss_of(features):
        return 7 * (3 * features[0, 1] - 4 * features[1, 0])

    with tf.GradientTape() as tape:
        features = Adversary(network, 0.1)(batch, loss_of)
        loss = loss_of(features)
    np.testing.assert_allclose(features, [[3, 0.3], [-0.4, 4]], atol=1e-6)
    gradient = tf.convert_to_tensor(tape.gradient(loss, table.table.value))
    np.testing.assert_allclose(gradient, [[0, 0], [0, 0], [0, 21], [-28, 0]])


@pytest.mark.parametrize("model", [name for name in MODELS if name not in MULTI_TASK_MODELS])
def test_every_encoder_learns_against_it(fit, model):
    sizes = ["--embedding_dim=16", "--epochs=12", "--learning_rate=0.01", "--norefit"]
    fitted = fit(data.easy_rows(count=300), f"--model={model}", "--adversarial=0.05", *sizes)
    assert fitted.dev[""].scores["accuracy"] > 0.9
