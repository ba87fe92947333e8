"""Labelled texts, and texts to predict."""

import array
import dataclasses
import itertools
import logging
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfclf.errors import UserError, excerpt
from tfclf.pipelines import columns, formats
from tfclf.pipelines.byte_rows import ByteRows, Strings
from tfclf.pipelines.lines import Source
from tfclf.pipelines.table import Table, as_text

_log = logging.getLogger(__name__)
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.0+)?")
_QUOTED_LIST = re.compile(r"""\[\s*(?:(?:'[^']*'|"[^"]*"|\d++)\s*+,?\s*+)*+\]""")
_FLAGS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False, "": False}
_ANSWERED_AT_ONCE = 2**14

Labels = tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class Examples:
    """Texts with their labels as written, and the `file:line` that each came from.

    Many texts are kept on disk. Rows with the same labels share one tuple. `weights` is empty if
    there is no weight column.
    """

    path: str
    texts: Strings
    labels: list[Labels]
    places: Strings
    weights: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0))
    text_columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int] | np.ndarray) -> Examples:
        rows = np.asarray(rows, np.int32)
        return dataclasses.replace(
            self,
            texts=self.texts.take(rows),
            labels=list(map(self.labels.__getitem__, rows)),
            places=self.places.take(rows),
            weights=self.weights[rows] if self.weights.size else self.weights,
        )


def read_examples(source: Source) -> Examples:
    """Reads every row, or stops at the first bad one. Only blank rows and a header are skipped."""
    texts, places = (Strings(ByteRows(source.cache_dir)) for _ in range(2))
    examples = Examples(source.path, texts, [], places)
    weights = array.array("d")
    shared: dict[Labels, Labels] = {}
    for file in formats.files(source):
        chosen = None
        for table in filter(lambda table: table.rows, formats.tables(file)):
            if len(table.columns) < 2:
                raise _no_label(table, 0, as_text(table.rows[0][0]))
            chosen = chosen or columns.choose(table, source)
            if not texts:
                examples = _with_columns(examples, table, *chosen)
                # A pattern's files hold the same things, even where a small one looks different.
                source = dataclasses.replace(
                    source,
                    remembered_texts=examples.text_columns,
                    remembered_labels=examples.label_columns,
                )
            own = _texts(table, chosen[0])
            labels = _labels(table, chosen[1], own, source)
            texts.extend(own)
            examples.labels.extend(map(shared.setdefault, labels, labels, strict=True))
            places.extend([f"{table.path}:{line}" for line in table.lines])
            if source.weight_column:
                weights.extend(_weights(table, source.weight_column))
    if not texts:
        raise UserError(f"{source.path}: the file has no rows. Each line is text<TAB>label.")
    labels = _one_spelling(examples.labels, source)
    return dataclasses.replace(examples, labels=labels, weights=np.array(weights))


def read_texts(source: Source) -> Iterator[tuple[list[str], Table]]:
    """Block by block, one text for every row, and the rows themselves."""
    for file in formats.files(dataclasses.replace(source, labelled=False)):
        places: list[int] = []
        warned = False
        for table in filter(lambda table: table.rows, formats.tables(file)):
            if not places:
                places = columns.choose(table, file)[0]
                if len(table.columns) > 1:
                    names = ", ".join(table.columns[place] for place in places)
                    _log.info(
                        "%s: the text is column %s. See --text_column and --format.",
                        file.path,
                        names,
                    )
            texts = _texts(table, places)
            garbled = next((row for row, text in enumerate(texts) if "\ufffd" in text), None)
            if garbled is not None and not warned:
                warned = True
                _log.info(
                    "%s:%d: bytes that are not %s count as spaces. Check --encoding.",
                    *(file.path, table.lines[garbled], file.encoding),
                )
            # A file's first block is large, to tell its layout by, and answers outweigh texts.
            for start in range(0, len(texts), _ANSWERED_AT_ONCE):
                part = slice(start, start + _ANSWERED_AT_ONCE)
                own = dataclasses.replace(table, rows=table.rows[part], lines=table.lines[part])
                yield texts[part], own


def _with_columns(examples: Examples, table: Table, *places: list[int]) -> Examples:
    if table.fixed or (not table.named and len(table.columns) == 2 and places[0] == [0]):
        return examples
    texts, labels = ([table.columns[place] for place in each] for each in places)
    _log.info(
        "%s: the text is column %s, and the label %s.", table.path, *map(", ".join, (texts, labels))
    )
    if not table.named and len(table.columns) == 2:
        return examples
    return dataclasses.replace(examples, text_columns=texts, label_columns=labels)


def _texts(table: Table, places: list[int]) -> list[str]:
    if len(places) == 1:
        return list(map(as_text, table.column(places[0])))
    return [" ".join(filter(None, (as_text(row[place]) for place in places))) for row in table.rows]


def _labels(table: Table, places: list[int], texts: list[str], source: Source) -> list[Labels]:
    if len(places) > 1:
        return [_flagged(table, row, places) for row in range(len(table.rows))]
    cells = table.column(places[0])
    written = {cell: _cell_labels(cell) for cell in {c for c in cells if isinstance(c, str)}}
    labels = [written[cell] if isinstance(cell, str) else _cell_labels(cell) for cell in cells]
    for row in (row for row, each in enumerate(labels) if not each):
        # An empty cell says "none of them"; a line that lacks the cell says nothing.
        if source.head != "multilabel" or (cells[row] is None and (table.fixed or not table.named)):
            raise _no_label(table, row, texts[row])
    return labels


def _cell_labels(cell: Any) -> Labels:
    if isinstance(cell, str) and _QUOTED_LIST.fullmatch(cell):  # a list, as pandas writes it to CSV
        cell = [item.strip("'\"") for item in re.findall(r"""'[^']*'|"[^"]*"|\d+""", cell)]
    items = cell if isinstance(cell, list | tuple | set) else (cell,)
    # One system saves é as one character, and another as two.
    labels = (unicodedata.normalize("NFC", as_text(item).strip()) for item in items)
    return tuple(dict.fromkeys(filter(None, labels)))


def _flagged(table: Table, row: int, places: list[int]) -> Labels:
    cells = {table.columns[place]: as_text(table.rows[row][place]).strip() for place in places}
    for name, cell in cells.items():
        if cell.lower() not in _FLAGS:
            raise UserError(
                f"{table.path}:{table.lines[row]}: {excerpt(cell)} in the column {name} is not "
                "0 or 1. For a task for each label column, leave out --head=multilabel."
            )
    return tuple(name for name, cell in cells.items() if _FLAGS[cell.lower()])


def _one_spelling(labels: list[Labels], source: Source) -> list[Labels]:
    """A spreadsheet writes 1 as 1.0. Beside 1.5, or in the model already, 1.0 is a name."""
    distinct = set(itertools.chain.from_iterable(set(labels)))
    numbers = {label: match[1] for label in distinct if (match := _WHOLE_NUMBER.fullmatch(label))}
    others = distinct | source.known_labels
    renamed = {
        label: number
        for label, number in numbers.items()
        if label != number
        and label not in source.known_labels
        and (number in others or len(numbers) == len(distinct))
    }
    if not renamed:
        return labels
    spelled = {each: tuple(renamed.get(label, label) for label in each) for each in set(labels)}
    return list(map(spelled.__getitem__, labels))


def _weights(table: Table, name: str) -> Iterator[float]:
    place = columns.named(table, [name], "weight_column")[0]
    for line, cell in zip(table.lines, map(as_text, table.column(place)), strict=True):
        if not 0 <= (weight := number(cell)) < 1e30:
            raise UserError(
                f"{table.path}:{line}: the weight {excerpt(cell)} is not a number from 0 up."
            )
        yield weight


def number(text: str) -> float:
    """With a decimal point or comma; NaN for anything else."""
    try:
        return float(text.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return math.nan


def _no_label(table: Table, row: int, text: str) -> UserError:
    form = "__label__LABEL text" if table.fixed else "text<TAB>label"
    remedy = (
        "Fill in its label." if table.named and not table.fixed else f"Write the line as {form}."
    )
    return UserError(f"{table.path}:{table.lines[row]}: no label in {excerpt(text)}. {remedy}")
