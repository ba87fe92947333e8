"""Small made-up data sets."""

import pathlib
import random

from tfclf.pipelines.byte_rows import ByteRows, Strings
from tfclf.pipelines.examples import Examples

ROOT = pathlib.Path(__file__).parent.parent
CUES = {
    "Sci/Tech": ["laser", "robot"],
    "very good": ["superb", "ÉTÉ"],
    "体育": ["球", "赛"],
    "01": ["first", "one"],
    "NA": ["null", "absent"],
    "None": ["nan", "nothing"],
    "last": ["end", "final"],
}
FILLER = ["the", "a", "of", "and", "is", "was", "very", "so", "that", "it"]
AWKWARD = [
    "",
    "  \t ",
    "laser",
    "zzyzx qwfp",
    "👩‍👩‍👧 🇫🇷",
    b"robot \xff\xfe\x00 laser",
    "ÉTÉ À Paris",
    "球赛ｌａｓｅｒ",
    "superb\nday",
    "the end is so very final and that is it " * 50,
    "",
]


def easy_rows(head="softmax", count=50, seed=0):
    """Rows whose cue words give the label away."""
    draw = random.Random(seed)
    names = list(CUES)
    rows = []
    for number in range(count):
        labels = [names[number % len(names)]]
        if head == "multilabel" and number % 2:
            labels.append(draw.choice([name for name in names if name not in labels]))
        words = [draw.choice(CUES[label]) for label in labels] + draw.sample(FILLER, 3)
        draw.shuffle(words)
        value = 1000 + 250.5 * names.index(labels[0])
        rows.append((" ".join(words), str(value) if head == "regression" else ",".join(labels)))
    return rows


def examples(cells):
    """Rows of one text with these label cells."""
    places = stored([f"f.tsv:{number + 1}" for number in range(len(cells))])
    return Examples("f.tsv", stored(["text"] * len(cells)), [(c,) for c in cells], places)


def write(path, rows):
    path.write_text("".join(f"{text}\t{label}\n" for text, label in rows), "utf-8")
    return path


def stored(texts):
    strings = Strings(ByteRows())
    strings.extend(texts)
    return strings
