"""Typed columns in Python, and as other programs read them."""

import datetime
import gc
import re
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

import xmlgate
from xmlgate import _options

SCHEMA, STATEMENT = "fixtures/bank/statement.xsd", "fixtures/bank/statement.xml"
FIRST = {
    "source": STATEMENT,
    "record": 1,
    "reference": "A-1",
    "reversal": False,
    "Amount": {"value": Decimal("250.00"), "currency": "EUR"},
    "Booked": datetime.date(2027, 1, 4),
    "Accepted": datetime.datetime(2027, 1, 4, 7, 30, tzinfo=datetime.timezone.utc),
    "Charge": [{"value": Decimal(value), "currency": "EUR"} for value in ("0.10", "0.20")],
    "Note": ["Invoice 1001", "Invoice 1002"],
}


def test_each_library_reads_the_stream_and_the_parquet_file():
    rows = xmlgate.read(STATEMENT, schema=SCHEMA, record="Entry", time_zone="Europe/Helsinki")
    path = str(rows.path)
    for table in (
        pyarrow.table(rows),
        pyarrow.parquet.read_table(path),
        polars.DataFrame(rows).to_arrow(),
        polars.read_parquet(path).to_arrow(),
        pyarrow.table(duckdb.from_arrow(rows)),
        pyarrow.table(duckdb.read_parquet(path)),
    ):
        assert (table.num_rows, table.to_pylist()[0]) == (2, FIRST)
    assert duckdb.sql("SELECT sum(Amount.value) FROM rows").fetchall() == [(Decimal("325.50"),)]


def test_the_rejects_are_beside_the_rows_and_the_files_go_with_them():
    rows = xmlgate.read([STATEMENT], schema=SCHEMA, record="Entry", field={"amount": "Amount"})
    rejected, path = rows.rejected, rows.path
    assert (rows.summary.passed, pyarrow.table(rows).column_names) == (2, ["source", "record", "amount"])
    del rows
    assert pyarrow.table(rejected)["amount"].to_pylist() == ["-119,90"]
    del rejected
    gc.collect()
    assert not path.parent.exists()


def test_a_read_that_fails_raises():
    with pytest.raises(xmlgate.RunError, match="did you mean `Entry`"):
        xmlgate.read(STATEMENT, schema=SCHEMA, record="Entri")
    with pytest.raises(xmlgate.RunError, match="max-rejects"):
        xmlgate.read(STATEMENT, schema=SCHEMA, record="Entry", max_rejects=0)
    with pytest.raises(TypeError, match="did you mean 'record'"):
        xmlgate.read(STATEMENT, schema=SCHEMA, recrod="Entry")


@pytest.mark.parametrize("make", [pyarrow.table, pandas.DataFrame, polars.DataFrame])
def test_split_adds_the_fields_to_the_rows_that_pass(make):
    bad = Path(STATEMENT).read_text()
    table, validator = (
        make({"id": [1, 2], "xml": [bad, bad.replace("119,90", "119.90")]}),
        xmlgate.Validator(SCHEMA),
    )
    field = {"total": "sum(.//Entry/Amount)", "days": ".//Booked"}
    passed, rejected = validator.split(table, typed=True, field=field)
    [row] = pyarrow.table(passed).to_pylist()
    assert (row["total"], row["days"][0]) == (Decimal("205.60"), datetime.date(2027, 1, 4))
    assert len(rejected) == 1 and "total" not in pyarrow.table(rejected).column_names
    with pytest.raises(ValueError, match="there is one already"):
        validator.split(table, field={"id": "."})


def test_the_walk_through_gives_what_the_page_shows(cli):
    page = (Path(__file__).parents[2] / "docs/columns.md").read_text()
    section = page.split("## A bank statement into DuckDB")[1].split("\n## ")[0]
    load, replay = re.findall(r"^\$ xmlgate (.*)", section.replace("\\\n", "").replace("'", ""), re.M)
    cli(*load.split())
    rejects = Path("out/entries-rejects.csv")
    rejects.write_text(rejects.read_text().replace(">-119,90<", ">-119.90<"))
    cli(*replay.split())
    rows = duckdb.sql(section.split("```sql")[1].split("```")[0]).fetchall()
    assert len(rows) == 2 and all(f"| {' | '.join(map(str, row))} |" in section for row in rows)


def test_the_typed_keywords_are_the_flags(cli):
    flags = re.findall(r"^ +(?:-\w, )?--([\w-]+)", cli("validate", "--help").stdout, re.M)
    of_printing = {"help", "format", "quiet", "output"}
    of_scripts = {flag for flag in flags if "script" in flag} | {
        "start",
        "end",
        "outputs",
        "optional-columns",
    }
    expected = {flag.replace("-", "_") for flag in set(flags) - of_scripts} - of_printing
    assert set(_options.ReadOptions.__annotations__) == expected
