import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import xmlgate

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """The working folder: a copy of the samples, outside the checkout."""
    site = tmp_path / "site"
    for folder in ("fixtures", "schemas"):
        shutil.copytree(ROOT / folder, site / folder)
    monkeypatch.chdir(site)
    return site


@pytest.fixture
def orders():
    return xmlgate.Validator(schema="schemas/order.xsd", level="strict")


@pytest.fixture
def qty():
    return xmlgate.Validator("fixtures/library/qty.xsd")


@pytest.fixture
def program():
    """The command that the wheel has installed."""
    return shutil.which("xmlgate", path=Path(sys.executable).parent)


@pytest.fixture
def cli(program):
    def run(*arguments, exits=(0, 1)):
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode in exits, done.stderr
        return done

    return run


@pytest.fixture
def cli_rows(cli):
    """What `xmlgate validate` says about each row."""
    return lambda *arguments: [
        json.loads(line) for line in cli("validate", *arguments, "--format", "json").stdout.splitlines()
    ]
