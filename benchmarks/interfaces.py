"""Prediction through every interface, for one text, a thousand and up to a million."""

import itertools
import os
import pathlib
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import tfclf
from benchmarks import ours, sizes, timing
from benchmarks.corpora import Corpus, Encoder
from benchmarks.peers import torch_peer
from benchmarks.peers.fasttext_peer import FastText
from tfclf import command
from tfclf.serving import versions

MODELS = ("fasttext", "cnn")
CORPORA = ("trec", "chnsenticorp", "imdb")
_MOST_TEXTS, _MOST_BYTES = 1_000_000, 40_000_000
# A Python peer's rate is steady well before this many of the texts, and all would take minutes.
_PEER_SHARE = 20

Predict = Callable[[list[str]], Any]


def _python(where: Any) -> Predict:
    return tfclf.connect(where).predict if isinstance(where, str) else tfclf.load(where).predict


def _keras(folder: pathlib.Path) -> Predict:
    import keras

    return keras.models.load_model(folder / "model.keras").predict


def _saved_model(folder: pathlib.Path) -> Predict:
    from tfclf.serving.served_model import ServedModel

    model = ServedModel(versions.newest(folder))
    return _batched(lambda batch: model.run("serving_default", batch))


def _torch(path: pathlib.Path) -> Predict:
    encode, labels = pickle.loads(path.read_bytes())
    return _batched(torch_peer.predictor(torch_peer.new_model("cnn", encode, labels), encode))


def _scikit_learn(path: pathlib.Path) -> Predict:
    return pickle.loads(path.read_bytes()).predict


def _batched(predict: Predict) -> Predict:
    return lambda texts: [predict(batch) for batch in timing.by_length(texts)]


def _measure(
    opened: Callable[[Any], Predict], where: Any, inputs: list[list[str]]
) -> tuple[list[float], float, float]:
    """Seconds for each input, the peak megabytes, and the seconds before the first answer."""
    command.tune_process()
    start = time.perf_counter()
    predict = opened(where)
    predict(inputs[0])
    start = time.perf_counter() - start
    one = timing.best_seconds(lambda: [predict(inputs[0]) for _ in range(100)]) / 100
    thousand = timing.best_seconds(lambda: predict(inputs[1]))
    most = timing.seconds(lambda: predict(inputs[2]))
    return [one, thousand, most], timing.peak_megabytes(), start


def _command(folder: pathlib.Path, inputs: list[list[str]]) -> tuple[list[float], float]:
    costs, path = [], folder / "texts.txt"
    for texts in inputs:
        path.write_text("".join(f"{text}\n" for text in texts))
        flags = [f"--model_dir={folder}", f"--input={path}", "--format=lines"]
        costs.append(timing.process([sys.executable, "-m", "tfclf.predict", *flags], os.environ))
    return [each["seconds"] for each in costs], costs[-1]["megabytes"]


def _peers(
    model: str, corpus: Corpus, inputs: list[list[str]], scratch: pathlib.Path
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """By name, the seconds for each input once the model is loaded, and for a whole process."""
    from benchmarks.peers import svm_peer

    found, path = {}, scratch / "peer.pickle"
    if model == "cnn":
        name, opened = "PyTorch", _torch
        state = Encoder(corpus.train.texts, sizes.MAX_TOKENS), len(set(corpus.train.labels))
    else:
        name, opened, state = "scikit-learn", _scikit_learn, svm_peer.trained(corpus)
        peer = FastText(corpus, scratch)
        peer.train(epochs=1)
        whole = np.array([peer.command_seconds(texts) for texts in inputs])
        each = (whole[2] - whole[0]) / len(inputs[2])
        found["C++ fastText"] = each * np.array(list(map(len, inputs))), whole
    path.write_bytes(pickle.dumps(state))
    fewer = [*inputs[:2], inputs[2][: len(inputs[2]) // _PEER_SHARE]]
    seconds, _, start = timing.alone(_measure, opened, path, fewer)
    loaded = np.multiply(seconds, [1, 1, _PEER_SHARE])
    return found | {name: (loaded, start + loaded)}


def rows(models: list[str], corpora: list[Corpus], scratch: pathlib.Path) -> Iterator[list[str]]:
    yield ["model", "corpus", "through", "ms for 1", "ms for 1,000", "texts/s for many", "peak MB"]
    for model, corpus in itertools.product(models, corpora):
        texts, folder = corpus.test.texts, scratch / model
        many = min(_MOST_TEXTS, _MOST_BYTES * len(texts) // texts.byte_count)
        inputs = [list(itertools.islice(itertools.cycle(texts[:]), n)) for n in (1, 1000, many)]
        flags = sizes.FLAGS.get(model, [f"--model={model}"])
        ours.train(folder, *ours.data_flags(corpus), *flags, "--epochs=1", "--dev_fraction=0")
        peers = _peers(model, corpus, inputs, scratch)
        loaded, whole = np.min(list(peers.values()), 0)

        def cells(seconds: Any, peer: Any = None, many: int = many) -> list[str]:
            figures = [1000 * seconds[0], 1000 * seconds[1], many / seconds[2]]
            shown = [f"{each:,.0f}" if each >= 100 else f"{each:.2g}" for each in figures]
            ratios = [""] * 3 if peer is None else [f" ({r:.2f}x)" for r in peer / seconds]
            return [figure + ratio for figure, ratio in zip(shown, ratios, strict=True)]

        title = [model, corpus.folder.name]
        yield from ([*title, f"*{name}*", *cells(own[0]), ""] for name, own in peers.items())
        seconds, peak = _command(folder, inputs)
        yield [*title, "command line", *cells(seconds, whole), f"{peak:,.0f}"]
        local = {"Python": _python, "model.keras": _keras, "SavedModel": _saved_model}
        for name, opened in local.items():
            seconds, peak, _ = timing.alone(_measure, opened, folder, inputs)
            yield [*title, name, *cells(seconds, loaded), f"{peak:,.0f}"]
        with ours.server(folder) as urls:
            for name, url in urls.items():
                yield [*title, name, *cells(timing.alone(_measure, _python, url, inputs)[0]), ""]
