"""Pickles, forks and signals."""

import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest

import xmlgate

GOOD = Path("fixtures/incoming/po-1001.xml")
HINTED = '<qty xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:noNamespaceSchemaLocation="{}">1</qty>'
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def elsewhere(pickled, document, temporary):
    """The verdict of another process, which has an empty temporary folder."""
    temporary.mkdir()
    script = "import pickle, sys; it, document = pickle.load(sys.stdin.buffer)\n"
    script += "print(pickle.loads(it).validate(document).verdict)"
    environment = os.environ | {"TMPDIR": str(temporary)}
    given = pickle.dumps((pickled, document))
    return subprocess.check_output([sys.executable, "-c", script], input=given, env=environment, text=False)


@pytest.mark.parametrize(
    "options",
    [
        {"schema": "schemas/order.xsd"},
        {"schema": "schemas/order.xsd", "grammar_cache": 0},
        {"schema_dir": "schemas"},
    ],
    ids=str,
)
def test_a_pickle_needs_no_schema_files_and_leaves_none(options, tmp_path):
    pickled = pickle.dumps(xmlgate.Validator(**options))
    shutil.rmtree("schemas")
    assert elsewhere(pickled, GOOD.read_bytes(), tmp_path / "tmp").strip() == b"valid"
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_copy_keeps_the_options_is_compiled_once_and_pickles_again():
    pickled = pickle.dumps(xmlgate.Validator("fixtures/library/qty.xsd", on_error="info", count_column="n"))
    shutil.rmtree("fixtures")
    copy = pickle.loads(pickled)
    assert pickle.loads(pickled) is copy is pickle.loads(pickle.dumps(copy))
    passed, rejected = copy.split(pa.table({"xml": ["<qty>x</qty>", "<"]}))
    assert (len(passed), rejected["n"].to_pylist()) == (1, [1])


def test_a_copys_hints_reach_only_what_was_allowed():
    document = HINTED.format(Path("fixtures/library/qty.xsd").resolve())
    validator = xmlgate.Validator("schemas/order.xsd", follow_hints=True)
    assert validator.validate(document).verdict == "valid"
    result = pickle.loads(pickle.dumps(validator)).validate(document)
    assert result.verdict == "refused" and "--allow" in result.messages[0].text
    allowing = xmlgate.Validator("schemas/order.xsd", follow_hints=True, allow="fixtures/library")
    assert pickle.loads(pickle.dumps(allowing)).validate(document).verdict == "valid"


def test_a_process_pool(qty):
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as pool:
        results = list(pool.map(qty.validate, ["<qty>1</qty>", "<qty>0</qty>"]))
    assert [result.verdict for result in results] == ["valid", "invalid"]


@posix
def test_a_forked_child_can_split_and_leaves_its_parents_files():
    script = """
import os, pickle, sys, pathlib, pyarrow, xmlgate
validator = pickle.loads(pickle.dumps(xmlgate.Validator(schema_dir="schemas")))
table = pyarrow.table({"xml": [pathlib.Path(sys.argv[1]).read_text()] * 100})
assert len(validator.split(table).passed) == 100
child = os.fork()
assert not child or os.waitpid(child, 0)[1] == 0
assert len(validator.split(table).passed) == 100
"""
    subprocess.run([sys.executable, "-c", script, GOOD], check=True, timeout=120)


def interrupted(command):
    """Feeds a document without an end to `command`, and presses Ctrl-C once that is being read."""
    os.mkfifo("endless.xml")
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    try:
        with (
            pytest.raises(BrokenPipeError),
            open("endless.xml", "wb", buffering=0) as pipe,
        ):
            pipe.write(b"<a>" + b"<b/>" * 100_000)
            process.send_signal(signal.SIGINT)
            for _ in range(5_000):
                pipe.write(b"<b/>" * 100_000)
        return process.communicate(timeout=60)[1], process.returncode
    finally:
        process.kill()


@posix
def test_ctrl_c_ends_a_validation():
    script = "import pathlib, xmlgate\n"
    script += "xmlgate.Validator(well_formed_only=True).validate(pathlib.Path('endless.xml'))"
    assert interrupted([sys.executable, "-c", script])[0].endswith("KeyboardInterrupt\n")


@posix
def test_ctrl_c_ends_a_job_in_good_order():
    Path("job.toml").write_text('input = "endless.xml"\noutput = "out"\n[[stage]]\nwell-formed-only = true')
    errors, _ = interrupted([sys.executable, "-c", "import xmlgate; xmlgate.run('job.toml')"])
    assert errors.endswith("KeyboardInterrupt\n")
    assert "run.interrupted" in Path("logs/job.jsonl").read_text()
    assert not Path("out").exists()


@posix
def test_ctrl_c_ends_the_command(program):
    errors, code = interrupted([program, "validate", "endless.xml", "--well-formed-only"])
    assert code == 130 and "Traceback" not in errors


@posix
def test_ctrl_c_ends_a_split():
    # The first row's warning presses the key. The others, one cell many times over, are 200 GB.
    script = """
import logging, signal, pyarrow, xmlgate
logging.getLogger("xmlgate").addFilter(lambda _: signal.raise_signal(signal.SIGINT))
cells = ["<qty>x</qty>", "<qty>1</qty>" + "<!---->" * 3_000_000]
table = pyarrow.table({"xml": pyarrow.DictionaryArray.from_arrays([0] + [1] * 10_000, cells)})
xmlgate.Validator("fixtures/library/qty.xsd", on_error="warning").split(table, log="log.jsonl")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.stderr.endswith("KeyboardInterrupt\n")
    assert "run.interrupted" in Path("log.jsonl").read_text()
