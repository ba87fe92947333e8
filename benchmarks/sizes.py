"""The sizes that tfclf and its peers share."""

from benchmarks.timing import BATCH

EMBEDDING_DIM = 300
MAX_TOKENS = 256
WIDTHS = (3, 4, 5)
FILTERS = 100
HIDDEN_UNITS = 128
WINDOW = 11
BUCKETS = 250_499
RELU_UNITS = 256

# As in the peers, there is dropout on a text's features only, and one pass for each step.
_COMMON = [
    "--embedding_dropout=0",
    "--adversarial=0",
    f"--embedding_dim={EMBEDDING_DIM}",
    f"--max_tokens={MAX_TOKENS}",
    f"--batch_size={BATCH}",
]
_RECURRENT = [f"--hidden_units={HIDDEN_UNITS}", "--nobidirectional", "--nopeepholes", *_COMMON]
FLAGS = {
    "cnn": [
        "--model=cnn",
        f"--filter_widths={','.join(map(str, WIDTHS))}",
        f"--filters={FILTERS}",
        *_COMMON,
    ],
    "leam": ["--model=leam", f"--window={WINDOW}", *_COMMON],
    "rcnn": ["--model=rcnn", "--context=plain", f"--latent_units={HIDDEN_UNITS}", *_RECURRENT],
    **{name: [f"--model={name}", *_RECURRENT] for name in ("lstm", "lstm_coupled", "lstm_shared")},
    "fasttext_relu": [
        "--model=fasttext",
        "--word_ngrams=3",
        "--char_ngrams=",
        "--weighting=mean",
        f"--buckets={BUCKETS}",
        f"--hidden_units={RELU_UNITS}",
        *_COMMON,
    ],
}
