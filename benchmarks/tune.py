"""`tune` for 120 seconds beside the SVM and C++ fastText, without and with the MiniLM table."""

import concurrent.futures
import os
import pathlib
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import accuracy, ours
from benchmarks.corpora import EVERY_CORPUS, Corpus
from benchmarks.peers import svm_peer
from benchmarks.peers.fasttext_peer import FastText
from benchmarks.pretrained import TABLE

MODELS = ("minilm", "plain")
CORPORA = tuple(name for name in EVERY_CORPUS if name != "sst_regression")
_NOT_FOR_MINILM = ("thucnews", "chnsenticorp", "reuters", "cooking")


def _search(model: str, corpus: Corpus, seed: int, scratch: pathlib.Path) -> dict[str, Any]:
    """On one core, so that the suite can run a search on each."""
    flags = [*ours.data_flags(corpus), f"--test={corpus.path('test')}", f"--seed={seed}"]
    flags += ["--time_budget=120", *[TABLE] * (model == "minilm")]
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        return ours.train(pathlib.Path(folder), *flags, threads=1, verb="tune")


def _peer_scores(corpus: Corpus, scratch: pathlib.Path) -> np.ndarray:
    peer = FastText(corpus, scratch)
    peer.train()
    return np.array([svm_peer.score(corpus), peer.precision_at_1()])


def rows(models: list[str], corpora: list[Corpus], scratch: pathlib.Path) -> Iterator[list[str]]:
    scores = ["corpus", "SVM", "C++ fastText", "tfclf"]
    yield ["vectors", *scores, "most seconds", "fewer errors than the SVM", "than fastText"]
    peers = {corpus.folder.name: _peer_scores(corpus, scratch) for corpus in corpora}
    with concurrent.futures.ThreadPoolExecutor(os.process_cpu_count()) as pool:
        searches = {
            model: {
                each.folder.name: [
                    pool.submit(_search, model, each, seed, scratch) for seed in accuracy.SEEDS
                ]
                for each in corpora
                if model != "minilm" or each.folder.name not in _NOT_FOR_MINILM
            }
            for model in models
        }
        for model, by_corpus in searches.items():
            gains = []
            for name, pending in by_corpus.items():
                runs = [each.result() for each in pending]
                own = np.array([accuracy.percent(run["test"]) for run in runs])
                gains.append(1 - (1 - own.mean() / 100) / (1 - peers[name]))
                yield [
                    *(model, name, *(f"{100 * each:.1f}" for each in peers[name])),
                    *(accuracy.with_spread(own), f"{max(run['seconds'] for run in runs):.0f}"),
                    *(f"{gain:.1%}" for gain in gains[-1]),
                ]
            yield [model, "mean", *[""] * 4, *(f"{gain:.1%}" for gain in np.mean(gains, 0))]
