import gzip
from compression import zstd

import pytest

from tfclf.errors import UserError
from tfclf.pipelines.examples import read_examples, read_texts
from tfclf.pipelines.lines import Source

CLEAN = 'null\tNA\n"quoted\t01\na\u2028b\rc\x1a\t体育\ntab\tinside\tvery good\n'


@pytest.fixture
def source(tmp_path):
    def source(content, name="data.tsv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Source(str(tmp_path / name), **options)

    return source


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, {}),
        (CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.rstrip("\n"), {}),
        ("\ufeff" + CLEAN, {}),
        ("\n" + CLEAN.replace("\n", " \n\t\n"), {}),
        ("Text\tLabel\n" + CLEAN, {}),
        (CLEAN.replace("\n", "\t\n"), {}),
        (gzip.compress(CLEAN.encode(), mtime=0), {"name": "data.tsv.gz"}),
        (zstd.compress(CLEAN.encode()), {"name": "data.tsv.zst"}),
        (CLEAN.encode("utf-16"), {}),
    ],
)
def test_files_as_people_save_them(source, content, options):
    examples = read_examples(source(content, **options))
    assert examples.texts[:] == ["null", '"quoted', "a\u2028b\rc\x1a", "tab\tinside"]
    assert examples.labels == [("NA",), ("01",), ("体育",), ("very good",)]


def test_fasttext_lines(source):
    examples = read_examples(
        source("__label__a __label__b,c one two\n__label__a\tthree\nfour __label__b five\n")
    )
    assert examples.texts[:] == ["one two", "three", "four five"]
    assert examples.labels == [("a", "b,c"), ("a",), ("b",)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "data.tsv: the file has no rows"),
        ("a\tx\n\nno label\n", {}, "data.tsv:3: no label in 'no label'"),
        ("a\tx\nb\t \n", {}, "data.tsv:2: no label"),
        ("one\ntwo\n", {}, "data.tsv:1: no label .* text<TAB>label"),
        ("__label__a one\ntwo\n", {}, "data.tsv:2: no label .* __label__LABEL"),
        ("1\ta\tx\n2\tb\ty\n", {}, "Columns: 1 .*--text_column=NUMBER"),
        (b"a\tx\ncaf\xe9\ty\n", {}, "data.tsv:2: .* --encoding"),
        (
            gzip.compress(CLEAN.encode(), mtime=0)[:-9],
            {"name": "x.gz"},
            "compressed data is damaged",
        ),
    ],
)
def test_bad_files_name_the_line_and_the_remedy(source, content, options, message):
    with pytest.raises(UserError, match=message):
        read_examples(source(content, **options))


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a\n\nb\u2028c\rd\x1a\r\n\ne", {}, ["a", "", "b\u2028c\rd\x1a", "", "e"]),
        ("a\tx\n\nb\ty\n", {}, ["a", "", "b"]),
        ("a\tx\nb\ty\n", {"format": "lines"}, ["a\tx", "b\ty"]),
        ("a\tb\nplain\n", {}, ["a\tb", "plain"]),
        ("__label__x a\nb\n", {}, ["a", "b"]),
        (b"a\xff\n", {"encoding_errors": "replace"}, ["a\ufffd"]),
    ],
)
def test_one_text_for_every_line(source, content, options, expected):
    assert [
        text for block, _ in read_texts(source(content, **options)) for text in block
    ] == expected


def test_a_large_file_is_answered_in_parts_whose_rows_stay_beside_their_texts(source):
    lines = [f"text {number}" for number in range(40_000)]
    blocks = list(read_texts(source("\n".join(lines) + "\n", name="data.txt")))
    assert max(len(texts) for texts, _ in blocks) < 20_000
    assert [text for texts, _ in blocks for text in texts] == lines
    assert all(texts == table.column(0) for texts, table in blocks)


def test_lines_and_characters_span_blocks(source):
    rows = [("中" * 100_001, "x")] * 8
    examples = read_examples(source("".join(f"{text}\t{label}\r\n" for text, label in rows)))
    assert examples.texts[:] == [text for text, _ in rows]
