"""Every setting of every command, with its help. Needs no TensorFlow."""

import dataclasses
import math
import re
from collections.abc import Iterable

from tfclf.data_settings import DataSettings
from tfclf.errors import UserError
from tfclf.fields import Checked, Data, setting
from tfclf.pipelines.lines import STDIN
from tfclf.serving import manifest

MULTI_TASK_MODELS = ("lstm_uniform", "lstm_coupled", "lstm_shared")
MODELS = ("cnn", "fasttext", "rcnn", "leam", "lstm", *MULTI_TASK_MODELS)
HEADS = ("softmax", "hierarchical", "multilabel", "regression")
_STORED_TABLE_HELP = "Megabytes of per-token results for the export to store rather than compute."
_REPORT_EXAMPLES_HELP = "Show the texts of mistakes in the report, which then holds your data."
_OPTIMIZERS = ("adam", "adagrad", "adadelta")


@dataclasses.dataclass(frozen=True)
class TrainSettings(DataSettings):
    """Trains a classifier, and writes model.keras and a SavedModel into --model_dir."""

    train: Data = setting("", "The labelled file, pattern or folder to learn from. Required.")
    dev: Data = setting("", "A labelled file for early stopping. Default: a part of --train.")
    test: Data = setting("", "A labelled file to score the finished export on.")
    model: str = setting("cnn", "The architecture.", choices=MODELS)
    head: tuple[str, ...] = setting(
        (), "What to predict, for all tasks or for each. Default: softmax.", choices=HEADS
    )
    task_weights: tuple[float, ...] = setting((), "A factor for each task's loss.", least=0)
    weight_column: str = setting("", "A column of --train that weighs each row.")
    label_separator: str = setting(",", "What separates several labels in one cell.")

    tokenizer: str = setting(
        "auto",
        "auto: words, punctuation, and single characters in Chinese, Japanese and Thai; "
        "chars: characters; whitespace: for text that is already segmented.",
        choices=("auto", "chars", "whitespace"),
    )
    max_tokens: int = setting(2048, "Tokens to keep of each text; 0 keeps all.", least=0)
    max_vocab: int = setting(100_000, "The most tokens to know.", least=1, by_model=True)
    min_count: int = setting(2, "The rows that a token must stand in to be known.", least=1)
    word_ngrams: int = setting(2, "The longest word n-gram.", least=1, below=100, by_model=True)
    char_ngrams: tuple[int, ...] = setting(
        (),
        "Lengths of character n-grams in words, such as 3,4,5.",
        least=1,
        below=100,
        by_model=True,
    )
    buckets: int = setting(
        2**24, "Hash buckets for each order. Only those seen take memory.", least=1, by_model=True
    )
    max_features: int = setting(
        1_000_000,
        "The most n-grams to keep, by what they say of the labels.",
        least=1,
        by_model=True,
    )
    weighting: str = setting(
        "tfidf", "How a text's n-grams are weighed.", choices=("tfidf", "mean"), by_model=True
    )

    embedding_dim: int = setting(128, "The size of a token's vector.", least=1)
    embedding_scale: float = setting(0.1, "Token vectors start within this of zero.", least=0)
    embeddings: str = setting(
        "",
        "Pretrained vectors, which set --embedding_dim: a word2vec, GloVe or .vec file; or "
        "hf://OWNER/NAME or a folder, for a BERT-like model's token table and WordPiece tokens.",
    )
    init_from: str = setting(
        "", "A finished run's folder: go on training its model, with any new tokens and labels."
    )
    embedding_mode: str = setting(
        "nonstatic",
        "Whether token vectors are trained, frozen, or the sum of one of each.",
        choices=("nonstatic", "static", "multichannel"),
    )
    max_extra_tokens: int = setting(
        50_000, "The most tokens to know from --embeddings alone, taken from its start.", least=0
    )
    pretrained_scale: float = setting(
        0.1,
        "Pretrained vectors are centred and given this spread; 0 keeps them as they are.",
        least=0,
    )
    filter_widths: tuple[int, ...] = setting((), "Window widths.", least=1, by_model=True)
    filters: int = setting(100, "Filters for each width.", least=1, by_model=True)
    activation: str = setting(
        "relu", "The function of each window.", choices=("relu", "tanh"), by_model=True
    )
    hidden_units: int = setting(
        0,
        "The size of a recurrent state. For fasttext, of a ReLU layer over one bag for each "
        "order; 0 is its linear form.",
        least=0,
        by_model=True,
    )
    latent_units: int = setting(256, "The size of RCNN's pooled layer.", least=1, by_model=True)
    context: str = setting("plain", "RCNN's recurrences.", choices=("plain", "lstm"), by_model=True)
    peepholes: bool = setting(False, "Whether LSTM gates see the cell state.", by_model=True)
    bidirectional: bool = setting(False, "Whether a second LSTM reads backward.", by_model=True)
    window: int = setting(11, "The whole width of LEAM's window; odd.", least=1, by_model=True)
    full_convolution: bool = setting(
        False, "Whether LEAM's window mixes the labels, at a cost of their square.", by_model=True
    )
    label_start: str = setting(
        "names", "Where LEAM's label vectors start.", choices=("names", "random"), by_model=True
    )
    label_descriptions: str = setting(
        "", "A file of label<TAB>description lines, to use instead of the names.", by_model=True
    )
    anchor_weight: float = setting(
        1.0, "The weight of classifying each label's own vector.", least=0, by_model=True
    )

    dropout: float = setting(0.0, "Dropout on a text's features.", least=0, below=1)
    embedding_dropout: float = setting(0.0, "Dropout on token vectors.", least=0, below=1)
    token_dropout: float = setting(
        0.0, "The share of tokens hidden as unknown in training.", least=0, below=1, by_model=True
    )
    adversarial: float = setting(
        0.0,
        "In training, push token vectors this share of their length the way that hurts most. "
        "A step then takes about half as long again.",
        least=0,
        below=1,
    )
    label_smoothing: float = setting(0.0, "Label smoothing, for softmax.", least=0, below=1)
    max_norm: float = setting(0.0, "A limit on each label's weight vector; 0: none.", least=0)
    l2: float = setting(0.0, "The L2 penalty on the weights that a step touches.", least=0)
    class_weights: str = setting(
        "none",
        "balanced: rows of rare labels weigh more, so that all labels weigh the same.",
        choices=("none", "balanced"),
    )

    epochs: int = setting(10, "The most passes over the training rows.", least=1)
    lm_epochs: int = setting(
        0, "Passes that first train the shared layer as a language model.", least=0, by_model=True
    )
    fine_tune_epochs: int = setting(
        0, "The most passes that then train a copy for each task.", least=0, by_model=True
    )
    batch_size: int = setting(64, "Rows in one step.", least=1)
    optimizer: str = setting("adam", "The rule for all weights but tables.", choices=_OPTIMIZERS)
    learning_rate: float = setting(0.003, "The rate of --optimizer.", least=0)
    table_optimizer: str = setting(
        "adagrad", "The rule for the table rows that a step touches.", choices=_OPTIMIZERS[1:]
    )
    table_learning_rate: float = setting(0.05, "The rate of --table_optimizer.", least=0)
    table_epsilon: float = setting(
        1e-7, "Adagrad damps table gradients under this size, as rare tokens have.", least=1e-12
    )
    decay: bool = setting(True, "Whether both rates fall linearly to zero over --epochs.")
    patience: int = setting(
        3,
        "Stop after this many epochs with no gain on dev, and keep the best weights. "
        "0 trains all --epochs and keeps the last.",
        least=0,
    )
    dev_fraction: float = setting(
        0.1, "The share of --train to hold out when there is no --dev.", least=0, below=1
    )
    max_dev_rows: int = setting(2000, "The most rows to hold out.", least=1)
    refit: bool = setting(
        True, "Whether to train once more, with the held-out rows, for the best number of epochs."
    )
    folds: int = setting(0, "First cross-validate on --train with this many folds.", least=0)
    mixed_precision: bool = setting(False, "On a GPU, train with float16 products.")
    distribute: str = setting(
        "auto",
        "auto: one device, or the workers that TF_CONFIG names; mirrored: all of this machine's.",
        choices=("auto", "mirrored"),
    )
    seed: int = setting(0, "On one machine, a seed always gives one model.", least=0, below=2**32)

    target_precision: float = setting(
        0.0,
        "Adds the output confident, true where the best label is right at least this often.",
        least=0,
        below=1,
    )
    top_k: int = setting(5, "How many labels the export returns.", least=1)
    stored_table_mb: int = setting(64, _STORED_TABLE_HELP, least=0)
    report_examples: bool = setting(False, _REPORT_EXAMPLES_HELP)
    tensorboard: str = setting("", "A folder to write learning curves to, for TensorBoard.")

    @property
    def task_names(self) -> tuple[str, ...]:
        """Several label columns are several tasks, unless they are the 0/1 columns of one."""
        by_column = len(self.label_column) > 1 and self.head != ("multilabel",)
        names = [re.sub(r"\s+", "_", name.strip()) for name in self.label_column]
        return self.tasks or (tuple(names) if by_column else ("",))

    def check(self, given: Iterable[str]) -> None:
        """What can be known before any file is read."""
        self.require("train", "model_dir")
        if "filter_widths" in given:
            self.require("filter_widths")
        if (self.word_ngrams + 1) * self.buckets >= 2**31:
            raise UserError(f"--buckets: keep it under {2**31 // (self.word_ngrams + 1):,}.")
        if self.format == "lines":
            raise UserError("--format=lines has no labels to learn from. Pass tsv or fasttext.")
        if self.window % 2 == 0:
            raise UserError(f"--window={self.window}: it is the whole width, 2r+1, so it is odd.")
        if self.folds == 1:
            raise UserError("--folds=1: cross-validation needs at least 2.")
        if "hidden_units" in given and not self.hidden_units and self.model != "fasttext":
            raise UserError("--hidden_units=0: it must be at least 1.")
        if self.embedding_mode != "nonstatic" and not (self.embeddings or self.init_from):
            raise UserError(f"--embedding_mode={self.embedding_mode} needs --embeddings.")
        self._check_tasks()

    def _check_tasks(self) -> None:
        if self.model in MULTI_TASK_MODELS and len(self.task_names) < 2:
            raise UserError(
                f"--model={self.model} needs at least two --tasks. For one, pass --model=lstm."
            )
        for name in filter(None, self.task_names):
            if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII) or manifest.is_reserved(
                name
            ):
                raise UserError(
                    f"--tasks: {name!r} cannot name a signature. Choose another name, of ASCII "
                    "letters, digits, _ and -."
                )
            if self.task_names.count(name) > 1:
                raise UserError(f"--tasks: {name} is named twice.")


@dataclasses.dataclass(frozen=True)
class TuneSettings(TrainSettings):
    """Searches the models and settings that are not given, and writes what train writes."""

    time_budget: float = setting(120.0, "The seconds for the whole run.", least=1)


@dataclasses.dataclass(frozen=True)
class ModelSettings(DataSettings):
    """Where a trained model is."""

    server: str = setting(
        "", "In place of --model_dir: grpc://HOST:PORT or http://HOST:PORT; grpcs or https for TLS."
    )
    model_name: str = setting("tfclf", "The server's name for the model.")
    timeout: float = setting(30.0, "The seconds that one request may take.", least=0.001)
    ca_file: str = setting("", "For TLS, the certificates to trust instead of the system's.")


@dataclasses.dataclass(frozen=True)
class EvaluateSettings(ModelSettings):
    """Scores the newest export in --model_dir, or a server's model, on a labelled file."""

    data: Data = setting("", "The labelled file. Required.")
    json: bool = setting(False, "Print JSON instead of a table.")
    report: str = setting("", "An HTML file to write, with plots, confusions and mistakes.")
    report_examples: bool = setting(False, _REPORT_EXAMPLES_HELP)


@dataclasses.dataclass(frozen=True)
class PredictSettings(ModelSettings):
    """Answers each row of --input, from the newest export in --model_dir or from a server."""

    input: str = setting(
        STDIN, "A table or a file with one text on each line; - is standard input."
    )
    output: str = setting("-", "A .csv, .parquet or JSON Lines file; - is standard output.")
    keep_columns: tuple[str, ...] = setting((), "Columns of --input to copy to the output, or all.")
    explain: bool = setting(False, "Add the words that drove each prediction.")
    top_k: int = setting(0, "How many labels to give. Default: as many as are served.", least=0)


@dataclasses.dataclass(frozen=True)
class ExportSettings(DataSettings):
    """Makes a new SavedModel version from the model.keras in --model_dir."""

    to: str = setting("", "A server's base path to publish under. Default: --model_dir's export/.")
    data: Data = setting(
        "", "A labelled file to score the new version on, and the live one in --to."
    )
    max_drop: float = setting(
        0.0,
        "Publish nothing if the live version is better on --data by more than this: in accuracy or "
        "micro-F1 (0.01 is one point), or as a share of RMSE.",
        least=0,
        below=1,
    )
    top_k: int = setting(0, "How many labels to return. Default: as in the last export.", least=0)
    stored_table_mb: int = setting(64, _STORED_TABLE_HELP, least=0)
    quantize: bool = setting(False, "Store tables in 8 bits, and only fasttext's best n-grams.")
    max_size: str = setting("", "Drop the least useful tokens to fit this size, such as 2MB.")

    @property
    def max_bytes(self) -> float:
        if not self.max_size:
            return math.inf
        if not (match := re.fullmatch(r"([\d]+\.?\d*) ?([kmg]?)b?", self.max_size.lower())):
            raise UserError(f"--max_size={self.max_size}: write it in bytes, or as 500kB or 2MB.")
        return float(match[1]) * 1000.0 ** ["", "k", "m", "g"].index(match[2])

    def check(self, given: Iterable[str]) -> None:
        if self.max_bytes < 100_000:
            raise UserError(
                f"--max_size={self.max_size}: no export is that small. For MB, write 2MB."
            )
        if "max_drop" in given:
            self.require("to", "data")


@dataclasses.dataclass(frozen=True)
class ServeSettings(Checked):
    """Serves the newest export in --model_dir as TensorFlow Serving would, for development."""

    model_dir: str = setting("", "A training run's folder, or a base path of versions. Required.")
    model_name: str = setting("tfclf", "The model's name in requests.")
    host: str = setting("127.0.0.1", "The address to listen on. There is no log-in.")
    port: int = setting(8500, "The gRPC port; 0 takes any free one.", least=0, below=2**16)
    rest_api_port: int = setting(8501, "The port of REST and the page.", least=0, below=2**16)
