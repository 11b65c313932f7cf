import dataclasses
import datetime
import json
import pickle
from pathlib import Path

import pytest

import xmlgate

JOB = """
input = ["fixtures/incoming"]
output = "out/${DAY}"

[[stage]]
schema = ["schemas/order.xsd"]
max-rejects = "${MOST}"
"""


@pytest.fixture
def job():
    Path("job.toml").write_text(JOB)
    return "job.toml"


def test_the_summary_tells_what_was_written(job):
    Path("fixtures/incoming/readme.txt").touch()
    summary = xmlgate.run(job, params={"DAY": datetime.date(2026, 1, 31), "MOST": 9}, threads=1)
    assert (summary.job, summary.status, summary.read) == ("job", "finished", 7)
    assert summary.left_alone == xmlgate.LeftAlone(1, ["fixtures/incoming/readme.txt"])
    output, rejects = summary.targets
    assert Path(output.path) == Path("out/2026-01-31").resolve()
    assert len(list(Path(output.path).glob("*.xml"))) == summary.passed > 0
    assert len(Path(rejects.path).read_text().splitlines()) == summary.rejected > 0
    assert sum(cause.rows for cause in summary.stages[0].causes) >= summary.rejected
    assert json.loads(json.dumps(dataclasses.asdict(summary)))["read"] == 7


def test_a_failure_raises_and_publishes_nothing(job):
    with pytest.raises(xmlgate.RunError, match="max-rejects is 0") as raised:
        xmlgate.run(Path(job), {"DAY": "today", "MOST": 0})
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.summary.status, error.messages[0].id) == ("failed", "run.max-rejects")
    assert not Path("out/today").exists()


def test_a_job_that_does_not_load(job):
    with pytest.raises(xmlgate.RunError, match=r"job\.toml.*DAY") as raised:
        xmlgate.run(job)
    assert raised.value.summary is None
    with pytest.raises(TypeError, match=r"`DAY` takes .* not NoneType"):
        xmlgate.run(job, params={"DAY": None})
    with pytest.raises(TypeError, match="did you mean 'max_rows'"):
        xmlgate.run(job, max_row=1)


def test_warnings_go_to_logging(caplog):
    summary = xmlgate.run("fixtures/orders.toml", max_rows=1)
    assert (summary.status, summary.read) == ("finished-with-warnings", 1)
    assert "[run.max-rows]" in caplog.text


def test_the_wheels_command_runs_the_main_job(cli):
    assert "7 read" in cli("run", "fixtures/orders.toml", exits=[0]).stderr
    assert Path("out/orders/passed/po-1001.xml").exists()
    assert Path("out/orders/rejects.jsonl").read_text()


def test_the_commands_exit_codes_and_output(cli):
    assert cli("--version", exits=[0]).stdout == f"xmlgate {xmlgate.__version__}\n"
    assert "Usage: xmlgate validate" in cli("validate", exits=[2]).stderr
    cli("validate", "fixtures/incoming", exits=[1])
    cli("validate", "fixtures/incoming", "--on-error", "fatal", exits=[3])
