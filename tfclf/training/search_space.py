"""What `tune` tries."""

from typing import Any

import optuna

from tfclf.architectures.architecture import DataFacts
from tfclf.settings import TrainSettings

Flags = dict[str, Any]

MODELS = ("fasttext", "leam", "cnn", "rcnn", "lstm")
"""The quickest to train first."""

# Frozen vectors cannot memorize rare words as a bag does, so these two add the most to one.
_FROZEN: list[Flags] = [
    {"model": "cnn", "embedding_mode": "static", "filter_widths": (1, 2, 3)},
    {"model": "lstm", "embedding_mode": "static", "hidden_units": 64}
    | {"learning_rate": 0.012, "embedding_dropout": 0.25},
]
_BAGS: list[Flags] = [{"model": "fasttext", "word_ngrams": order} for order in (1, 3)]


def first_trials(facts: DataFacts) -> list[Flags]:
    """Models that err in different ways, the likeliest to help first. None overrules the user."""
    given, leam = facts.given, [{"model": "leam"}]
    neural = _FROZEN * facts.is_pretrained + [{"model": name} for name in ("cnn", "lstm", "rcnn")]
    if "multilabel" in facts.heads:  # tags often stand in the text, and LEAM knows their names
        others = _BAGS[:1] + leam + neural
    else:
        others = _BAGS + neural + leam if facts.is_long else neural + _BAGS + leam
    trials = [{"model": given.get("model", "fasttext")}]
    for trial in others:
        free = {name: value for name, value in trial.items() if name not in given}
        free["model"] = trial["model"]
        if given.get("model", trial["model"]) == trial["model"] and free not in trials:
            trials.append(free)
    return trials


def for_model(model: str, given: Flags) -> Flags:
    """The given settings with a model. fastText does without vectors, to differ from the others."""
    drops = model == "fasttext" and "model" not in given
    dropped = ("embeddings", "embedding_mode") if drops else ()
    return {key: value for key, value in given.items() if key not in dropped} | {"model": model}


def around(trial: optuna.Trial, defaults: TrainSettings) -> Flags:
    """Settings near a model's defaults for this data."""

    def scaled(name: str, low: float, high: float) -> float:
        factor = trial.suggest_float(f"{defaults.model} {name}", low, high, log=True)
        return float(f"{factor * getattr(defaults, name):.2g}")

    def among(name: str, *choices: Any) -> Any:
        return choices[trial.suggest_categorical(f"{defaults.model} {name}", range(len(choices)))]

    chosen = {
        "epochs": max(round(scaled("epochs", 0.7, 1.6)), 1),
        "learning_rate": scaled("learning_rate", 0.5, 2),
        "table_learning_rate": scaled("table_learning_rate", 0.5, 2),
    }
    if defaults.model == "fasttext":
        return chosen | {
            "word_ngrams": among("word_ngrams", 1, 2, 3),
            "char_ngrams": among("char_ngrams", (), (3, 4, 5), defaults.char_ngrams),
            "embedding_dropout": among("embedding_dropout", 0.0, 0.3),
        }
    rates = (0.0, 0.1, 0.2) if defaults.adversarial else (0.2, 0.4, 0.6)
    chosen |= {
        "dropout": among("dropout", 0.1, 0.3, 0.5),
        "embedding_dropout": among("embedding_dropout", *rates),
    }
    if defaults.embeddings:
        chosen["embedding_mode"] = among("embedding_mode", "static", "nonstatic")
    if defaults.model == "cnn":
        chosen["filter_widths"] = among("filter_widths", (1, 2), (1, 2, 3), (1, 2, 3, 4))
    return chosen
