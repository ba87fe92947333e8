import json
import logging
import subprocess
import sys

import keras
import numpy as np
import pandas as pd
import pytest

from tests import data
from tfclf import evaluate, predict
from tfclf.flags import flag_file, parse
from tfclf.layers import TextClassifier
from tfclf.settings import TrainSettings

TEXTS = ["the robot", "", "ÉTÉ\u2028球\rso\x1a", "null"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --epoch=3", "--epoch: no such flag. Did you mean --epochs?"),
        ("train --flagfile=none.flags", "none.flags"),
        ("train --flagfile=cnn.flags --train=none.tsv", "none.tsv: no such file"),
        ("export --model_dir=tests", "tests: no trained model here"),
        ("serve --model_dir=tests", "tests: no trained model here"),
        ("train --flagfile=cnn.flags --model=bert", "--model=bert: choose one of cnn"),
        (
            "train --flagfile=cnn.flags --dropout=1",
            "--dropout=1.0: it must be at least 0 and under",
        ),
        ("train --flagfile=cnn.flags --filter_widths=3,x", "expected ints"),
        ("train --flagfile=cnn.flags --model_dir=cnn.flags/x", "cannot write here"),
        ("train --model_dir=x", "--train is required"),
        ("predict --model_dir=tests", "tests: no trained model here"),
        ("evaluate --data=cnn.flags", "one of --model_dir and --server"),
    ],
)
def test_mistakes_are_named_before_tensorflow_loads(python, arguments, message):
    process = python("-X", "importtime", "-m", "tfclf", *arguments.split())
    *imports, said = process.stderr.decode().splitlines()
    assert process.returncode == 1
    assert message in said
    assert all(line.startswith("import time") and "tensorflow" not in line for line in imports)


@pytest.mark.parametrize(
    "command", ["train", "tune", "evaluate", "predict", "check", "export", "serve"]
)
def test_help_needs_no_tensorflow(python, command):
    process = python("-X", "importtime", "-m", f"tfclf.{command}", "--help")
    assert process.returncode == 0
    assert b"--model_dir" in process.stdout
    assert b"tensorflow" not in process.stderr


def test_the_readme_command_is_quiet_and_its_flag_file_repeats_the_model(python, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    process = python(
        "-m", "tfclf.train", "--flagfile=cnn.flags", f"--model_dir={first}", PYTHONHASHSEED="1"
    )
    assert (process.returncode, process.stderr) == (0, b"")
    assert b"tfclf.predict" in process.stdout
    assert b"\r" not in process.stdout
    assert json.loads((first / "metrics.json").read_text())["dev"]["accuracy"] > 0.6
    again = [f"--flagfile={first}/train.flags", f"--model_dir={second}"]
    assert python("-m", "tfclf.train", *again, PYTHONHASHSEED="2").returncode == 0
    models = [keras.models.load_model(folder / "model.keras") for folder in (first, second)]
    np.testing.assert_array_equal(*(model.predict(["my card was charged"]) for model in models))


@pytest.mark.parametrize("imports", ["tfclf, tensorflow", "tensorflow, tfclf", "tfclf, keras"])
def test_import_tfclf_is_enough_to_load(trained, python, imports):
    script = f"""import sys, {imports}, tensorflow as tf
model = tf.keras.models.load_model(sys.argv[1])
print(model.labels[model.predict(['the robot']).argmax()])"""
    assert python("-c", script, trained()[0] / "model.keras").stdout == b"Sci/Tech\n"


def test_a_command_imports_none_of_keras_optional_packages(trained, python):
    arguments = ["-X", "importtime", "-m", "tfclf.predict", f"--model_dir={trained()[0]}"]
    process = python(*arguments, stdin=b"the robot\n")
    assert json.loads(process.stdout)["labels"]
    assert b"keras.src" in process.stderr
    assert b"scipy._lib" not in process.stderr
    assert b"matplotlib.cbook" not in process.stderr


@pytest.mark.parametrize("case", ["cnn softmax", "lstm softmax --peepholes"])
def test_keras_scores_a_short_request_as_it_does_a_long_one(trained, case):
    loaded = keras.models.load_model(trained(*case.split())[0] / "model.keras")
    among_many = loaded.predict(TEXTS * 200)
    np.testing.assert_allclose(loaded.predict(TEXTS), among_many[-len(TEXTS) :], atol=1e-6)


def test_keras_predict_takes_what_people_have(trained):
    model = keras.models.load_model(trained()[0] / "model.keras")
    expected = model.predict(TEXTS)
    series = pd.Series(TEXTS, index=[7, 3, 9, 1])
    for texts in (tuple(TEXTS), np.array(TEXTS), series, series.to_frame()):
        np.testing.assert_array_equal(model.predict(texts, verbose=0), expected)
    np.testing.assert_allclose(model.predict(TEXTS[0]), expected[:1], atol=1e-6)
    assert model.predict([]).shape == (0, 7)
    with pytest.raises(TypeError, match="Text 1 is nan"):
        model.predict(pd.Series(["a", None]))
    with pytest.raises(ValueError, match="Upgrade tfclf"):
        TextClassifier.from_config(model.get_config() | {"format_version": 99})


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_predict_equals_keras_row_for_row(trained, tmp_path, capsys, ending):
    (tmp_path / "in").write_bytes(ending.join(TEXTS).encode() + ending.encode() + b"robot\xff")
    assert predict.main([f"--model_dir={trained()[0]}", f"--input={tmp_path}/in", "--top_k=9"]) == 0
    output = capsys.readouterr()
    rows = [json.loads(line) for line in output.out.splitlines()]
    model = keras.models.load_model(trained()[0] / "model.keras")
    for row, expected in zip(rows, model.predict([*TEXTS, "robot"]), strict=True):
        order = [model.labels.index(label) for label in row["labels"]]
        np.testing.assert_allclose(row["scores"], expected[order], atol=1e-5)
        assert len(order) == 7
    assert "in:5: " in output.err


def test_predict_answers_a_pipe_line_by_line(trained):
    arguments = [sys.executable, "-m", "tfclf.predict", f"--model_dir={trained()[0]}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(arguments, cwd=data.ROOT, **pipes) as process:
        for text, label in (("the robot", "Sci/Tech"), ("球", "体育")):
            process.stdin.write(f"{text}\n".encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["labels"][0] == label
    assert process.returncode == 0


def test_evaluate_repeats_the_runs_test_scores(trained, capsys):
    folder, results = trained()
    flags = [f"--model_dir={folder}", f"--data={folder.parent / 'test.tsv'}"]
    capsys.readouterr()
    assert evaluate.main([*flags, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == results["test"]
    assert evaluate.main(flags) == 0
    assert "体育" in capsys.readouterr().out


@pytest.mark.parametrize("content", ["", "some text\tanother kind\n", "text,label\n"])
def test_evaluate_refuses_a_file_in_the_wrong_layout(trained, tmp_path, capsys, content):
    (tmp_path / "bad.tsv").write_text(content)
    assert evaluate.main([f"--model_dir={trained()[0]}", f"--data={tmp_path}/bad.tsv"]) == 1
    assert "text<TAB>label" in capsys.readouterr().err


@pytest.mark.parametrize(
    "recipe", sorted((data.ROOT / "recipes").glob("*.flags")), ids=lambda path: path.stem
)
def test_recipes_train_and_use_every_flag(recipe, fit, tmp_path, caplog):
    caplog.set_level(logging.INFO, "tfclf")
    flags = [f"--flagfile={recipe}", "--epochs=1", "--dev_fraction=0"]
    if "--model=lstm_" in recipe.read_text():
        rows = data.write(tmp_path / "a.tsv", data.easy_rows())
        flags += ["--tasks=x,y", f"--train={rows},{rows}"]
    assert fit(data.easy_rows(), *flags).training["epochs"] == 1
    assert "Not used" not in caplog.text


def test_check_describes_the_data_without_tensorflow(python, tmp_path):
    data.write(tmp_path / "a.tsv", [("a b c", "x"), ("A, b c", "X"), ("d", "y"), ("e", "y")])
    flags = [f"--train={tmp_path}/a.tsv", f"--test={tmp_path}/a.tsv", "--max_tokens=3"]
    process = python("-X", "importtime", "-m", "tfclf.check", *flags)
    assert b"tensorflow" not in process.stderr
    findings = (
        "spaces: 'X', 'x'",
        "cut 1 texts",
        "punctuation: 1 rows",
        "labels: 1\n",
        "4 are in train",
    )
    assert all(finding in process.stdout.decode() for finding in findings)


def test_predict_carries_columns_into_a_spreadsheet(trained, tmp_path):
    (tmp_path / "a.csv").write_text('id,text,label\n007,"=robot\nlaser",old\n')
    flags = [f"--input={tmp_path}/a.csv", f"--output={tmp_path}/a.csv", "--keep_columns=all"]
    assert predict.main([f"--model_dir={trained()[0]}", *flags]) == 0
    row = pd.read_csv(tmp_path / "a.csv", dtype=str).iloc[0]
    assert row[:4].tolist() == ["007", "'=robot\nlaser", "old", "Sci/Tech"]


@pytest.mark.parametrize("separator", [" ", "\t", "; ", ","])
def test_a_flag_file_keeps_spaces(tmp_path, separator):
    (tmp_path / "flags").write_text(flag_file({"label_separator": separator}, ()))
    assert parse(TrainSettings, [f"--flagfile={tmp_path}/flags"]) == {"label_separator": separator}
