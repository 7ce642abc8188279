import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest
import torch


def assert_one_line_error(result, cause):
    assert result.returncode != 0
    assert result.stdout == ""
    [line] = result.stderr.splitlines()
    assert cause in line


def test_detect_prints_utf8_json_whatever_the_console(gcsa):
    result = gcsa("detect", stdin="🐷别去賭場\n你好\n", env={"PYTHONIOENCODING": "ascii"})
    span = {"start": 3, "end": 5, "text": "賭場", "score": 1.0, "category": "gambling", "nearest": "赌场"}
    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        {"id": 1, "text": "🐷别去賭場", "spans": [span]},
        {"id": 2, "text": "你好", "spans": []},
    ]


def test_mask_follows_the_users_lexicon_and_allow_list(gcsa, tmp_path):
    (tmp_path / "words").write_text("苹果\n", encoding="utf-8")
    (tmp_path / "allow").write_text("苹果树\n", encoding="utf-8")
    options = ["--lexicon", tmp_path / "words", "--allow", tmp_path / "allow", "--format", "mask"]
    assert gcsa("detect", "-", *options, stdin="苹果树上的苹果和骗子").stdout == "苹果树上的**和骗子\n"


def test_html_keeps_users_text_as_text(gcsa, write_jsonl, tmp_path):
    (tmp_path / "words").write_text("赌<>场\t<b>", encoding="utf-8")
    texts = write_jsonl([{"id": "<i>", "text": "<script>赌<>场"}])
    page = gcsa("detect", texts, "--lexicon", tmp_path / "words", "--format", "html").stdout
    marked = "&lt;script&gt;<mark>赌&lt;&gt;场</mark><small><bdi>1.00 · 赌&lt;&gt;场 · &lt;b&gt;</bdi></small>"
    assert f"<td>&lt;i&gt;</td><td>{marked}</td>" in page


@pytest.mark.parametrize("form", ["jsonl", "mask"])
def test_a_text_takes_one_line_and_cannot_command_the_terminal(gcsa, write_jsonl, form):
    text = "赌场\n\r\v\x85\u2028\x1b[2J"
    [line] = gcsa("detect", write_jsonl([{"text": text}]), "--format", form).stdout.splitlines()
    assert line.isprintable()
    assert json.loads(line)["text"] == text if form == "jsonl" else line == "**      [2J"


def test_each_file_has_a_flag_for_its_encoding(gcsa, tmp_path):
    (tmp_path / "words").write_bytes("枪支".encode("gbk"))
    (tmp_path / "texts").write_bytes("他的槍支和qiangzhi".encode("big5"))
    command = ["detect", tmp_path / "texts", "--lexicon", tmp_path / "words", "--format", "mask", "--pinyin"]
    command += ["--lexicon-encoding", "gbk"]
    assert gcsa(*command, "--encoding", "big5").stdout == "他的**和********\n"


@pytest.fixture
def live():
    """`gcsa detect` on a pipe that stays open, once it has answered a first text."""
    command, pipe = [sys.executable, "-m", "gcsa_lite", "detect", "--format", "mask"], subprocess.PIPE
    # A background job ignores Ctrl-C, and its children would too.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as process:
        signal.signal(signal.SIGINT, inherited)
        watchdog = threading.Timer(30, process.kill)
        watchdog.start()
        process.stdin.write("别去赌场\n\n".encode())
        assert process.stdout.readline().decode() == "别去**\n"
        yield process
        watchdog.cancel()


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_ctrl_c_ends_quietly(live):
    live.send_signal(signal.SIGINT)
    assert (live.wait(), live.stderr.read().strip()) == (130, b"")


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_a_plain_kill_leaves_no_draft(tmp_path):
    command = [sys.executable, "-m", "gcsa_lite", "detect", "--out", tmp_path / "out.jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write("别去赌场\n\n".encode())
        process.stdin.flush()
        deadline = time.monotonic() + 30
        while not list(tmp_path.glob(".writing-*/*")):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.terminate()
        process.wait()
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_ends_quietly(live):
    live.stdout.close()
    live.stdin.write("还有赌场\n".encode())
    assert live.wait() >= 0 and live.stderr.read() == b""


@pytest.mark.parametrize(
    ("arguments", "content", "cause"),
    [
        ("detect {missing}", "", "No such file"),
        ("detect --lexicon {missing}", "", "No such file"),
        ("detect --model {missing}", "", "no model folder"),
        ("detect {file}", '{"text": "好"}\n{"text": ', "line 2"),
        ("detect --lexicon {file}", "\n \n", "is empty"),
        ("detect --model {missing} --pinyin", "", "for lookup alone"),
        ("detect {file} --format html", '{"body": "好"}', "--column"),
        ("detect {file} --encoding klingon", "好", "klingon"),
        ("train --data {missing} --out {out}", "", "No such file"),
        ("train --data {file} --out {out}", "好", "as --lexicon"),
        ("train --data {file} --out {out}", '{"text": "好", "spans": [{"start": 0, "end": 2}]}', "outside its text"),
        ("train --data sample --lexicon {file} --out {out}", "", "is empty"),
        ("train --data sample --out {file}", "", "cannot write"),
        ("train --data sample --method svm --out {out}", "", "no method called 'svm'"),
        ("fetch everything", "", "no data set called"),
        ("run 42 --out {out}", "", "no notebook 42"),
        ("run --profile huge --out {out}", "", "no profile"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(gcsa, tmp_path, arguments, content, cause):
    places = {name: tmp_path / name for name in ("missing", "file", "out")}
    places["file"].write_text(content, encoding="utf-8")
    assert_one_line_error(gcsa(*(word.format(**places) for word in arguments.split())), cause)
    assert not places["out"].exists()


def test_a_folder_that_is_no_encoder_gets_one_line(gcsa, tmp_path):
    result = gcsa("train", "--data", "sample", "--encoder", tmp_path, "--out", tmp_path / "model")
    assert_one_line_error(result, "cannot load the encoder")


@pytest.mark.parametrize(
    ("device", "env"),
    [
        ("cpu", None),
        pytest.param("cpu", {"ACCELERATE_MIXED_PRECISION": "bf16"}, marks=pytest.mark.slow),
        pytest.param("cuda", None, marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
    ],
    ids=["cpu", "cpu in mixed precision", "cuda"],
)
def test_a_model_trained_on_the_users_file_finds_its_labels(gcsa, write_jsonl, tiny_encoder, tmp_path, device, env):
    records = [{"text": f"第{n:02}个人是骗子", "spans": [{"start": 6, "end": 8}]} for n in range(60)]
    records += [{"text": f"第{n:02}个人是学生", "spans": []} for n in range(60)] + [{"text": "", "spans": []}]
    options = ["--encoder", tiny_encoder, "--parser", "chain", "--epochs", 10, "--device", device]
    trained = gcsa("train", "--data", write_jsonl(records), *options, "--out", tmp_path / "model", env=env)
    assert trained.returncode == 0, trained.stderr
    assert "epoch 2: loss" in trained.stderr
    options = ["--model", tmp_path / "model", "--device", "cpu", "--format", "mask"]
    assert gcsa("detect", *options, stdin="第77个人是骗子\n第78个人是学生").stdout == "第77个人是**\n第78个人是学生\n"


def test_a_broken_row_is_named_and_the_page_says_that_it_was_cut_short(gcsa, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "赌场\u202e"}\n' * 20_000 + '{"text\n{"text": "好"}', encoding="utf-8")
    stopped = gcsa("detect", tmp_path / "a.jsonl", "--format", "html")
    assert stopped.returncode and "line 20001" in stopped.stderr and "--skip-bad-rows" in stopped.stderr
    assert "This report is incomplete" in stopped.stdout and "\u202e" not in stopped.stdout
    whole = gcsa("detect", tmp_path / "a.jsonl", "--format", "html", "--skip-bad-rows")
    assert whole.returncode == 0 and whole.stderr.endswith("could not be read: 1\n")
    assert whole.stdout.count("<tr") == 20_002 and "incomplete" not in whole.stdout


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
@pytest.mark.parametrize("reaction", ["raise", "raise ImportError"])
def test_ctrl_c_is_quiet_while_libraries_load(gcsa, tmp_path, reaction):
    interrupt = "import signal\ntry: signal.raise_signal(signal.SIGINT)\nexcept KeyboardInterrupt: "
    (tmp_path / "numpy.py").write_text(interrupt + reaction)
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    result = gcsa("detect", env={"PYTHONPATH": str(tmp_path)})
    signal.signal(signal.SIGINT, inherited)
    assert (result.returncode, result.stderr) == (130, "")
