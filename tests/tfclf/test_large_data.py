import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfclf
from tests import data
from tfclf.pipelines import byte_rows, lines, text_formats, tokens
from tfclf.pipelines.examples import read_examples
from tfclf.training import stage


@given(st.lists(st.text(max_size=30), min_size=1, max_size=12), st.integers(0, 60), st.data())
def test_strings_read_back_from_memory_or_disk(strings, room, more):
    rows = more.draw(st.lists(st.integers(0, len(strings) - 1), max_size=5))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(byte_rows, "MOST_IN_MEMORY", room)
        stored = data.stored(strings[:3])
        stored.extend(strings[3:])
    assert (list(stored), stored[-1]) == (strings, strings[-1])
    assert list(stored.take(np.array(rows, int))) == [strings[row] for row in rows]


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize("deciding", range(300, 330, 7))
def test_a_layout_decided_on_a_files_start_holds_to_its_end(
    tmp_path, monkeypatch, delimiter, deciding
):
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 7)
    monkeypatch.setattr(text_formats, "_DECIDING_CHARACTERS", deciding)
    texts = [f"text {number}\nsecond line\nthird" for number in range(40)]
    rows = "".join(f'"{text}"{delimiter}{"ab"[n % 2]}\n' for n, text in enumerate(texts))
    (tmp_path / "rows").write_text(f"text{delimiter}label\n{rows}")
    examples = read_examples(lines.Source(str(tmp_path / "rows")))
    assert list(examples.texts) == texts
    assert examples.places[-1].endswith(":119")


def test_sorted_shards_on_disk_give_the_model_of_one_file_in_memory(tmp_path, monkeypatch):
    rows = sorted(data.easy_rows(count=600), key=lambda row: row[1])
    for shard in range(3):
        data.write(tmp_path / f"part{shard}.tsv", rows[200 * shard : 200 * shard + 200])
    settings = {"model": "fasttext", "epochs": 2, "patience": 0, "refit": False}
    in_memory = tfclf.fit(data.write(tmp_path / "all.tsv", rows), **settings)

    monkeypatch.setattr(byte_rows, "MOST_IN_MEMORY", 100)
    monkeypatch.setattr(tokens, "_MOST_CACHED_BYTES", 100)
    monkeypatch.setattr(stage, "PART_ROWS", 300)
    on_disk = tfclf.fit(tmp_path / "part*.tsv", cache_dir=tmp_path / "cache", **settings)
    np.testing.assert_array_equal(*(m.predict_proba(data.AWKWARD) for m in (in_memory, on_disk)))
    assert on_disk.metrics["dev"]["accuracy"] == 1
    epochs = [entry["epoch"] for entry in on_disk.metrics["train"]["history"]]
    assert epochs == pytest.approx([0.5, 1, 1.5, 2], abs=0.03)
    assert os.listdir(tmp_path / "cache") == []
