"""The hooks with pre-commit itself, and JUnit with a library that reads it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT
from junitparser import Failure, JUnitXml


def commit(folder):
    git = ["git", "-C", str(folder), "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "test"]):
        subprocess.run([*git, *words], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


@pytest.fixture
def pre_commit(site, tmp_path, program):
    """Runs the hooks as the manual sets them up, with the installed program in place of a new build."""
    hooks = tmp_path / "hooks"
    hooks.mkdir()
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
    config = re.search(r"```yaml\n(repos:.*?)```", (ROOT / "docs/pull-requests.md").read_text(), re.S)[1]
    config = config.replace("XMLGATE_REPOSITORY", str(hooks)).replace("XMLGATE_REVISION", commit(hooks))
    config = re.sub(r"(- id: .*\n)", r"\1        language: system\n", config)
    (site / "samples").mkdir()
    shutil.copy("fixtures/incoming/po-1001.xml", "samples")
    commit(site)
    path = f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "PRE_COMMIT_HOME": str(tmp_path / "cache")}

    def run(*files, with_args=True):
        Path(".pre-commit-config.yaml").write_text(
            config if with_args else re.sub(r" +args: .*\n", "", config)
        )
        command = ["pre-commit", "run", "--files", *files]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    return run


def test_the_hooks_pass_what_is_right_and_name_what_is_not(pre_commit):
    done = pre_commit("schemas/common.xsd", "samples/po-1001.xml")
    assert (done.returncode, done.stdout.count("Passed")) == (0, 2), done.stdout

    shutil.copy("fixtures/incoming/po-1003.xml", "samples")
    done = pre_commit("samples/po-1003.xml")
    assert done.returncode == 1 and "samples/po-1003.xml:14:5: reject" in done.stdout

    common = Path("schemas/common.xsd")
    common.write_text(common.read_text().replace('name="Party"', 'name="Partner"'))
    done = pre_commit("schemas/common.xsd")
    assert done.returncode == 1 and "error: schemas/order.xsd:" in done.stdout


def test_without_args_a_document_that_names_no_schema_must_be_well_formed(pre_commit):
    for text, code in [("<a/>", 0), ("<a>", 1)]:
        Path("samples/a.xml").write_text(text)
        done = pre_commit("samples/a.xml", "schemas/order.xsd", with_args=False)
        assert done.returncode == code, done.stdout


def test_junit_has_a_case_for_each_file(cli):
    Path("junit.xml").write_text(cli("validate", "fixtures/incoming", "--format", "junit").stdout)
    [suite] = JUnitXml.fromfile("junit.xml")
    failures = {Path(case.name).name: case.result[0] for case in suite if not case.is_passed}
    assert (suite.tests, suite.failures, len(list(suite))) == (7, 3, 7)
    assert list(failures) == ["po-1003.xml", "po-1005.xml", "po-1006.xml"]
    assert isinstance(failures["po-1006.xml"], Failure) and "'&'" in failures["po-1006.xml"].message
