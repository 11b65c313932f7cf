"""A table that another program has written comes back to it with the same types and values."""

import datetime as dt
import json
import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

XML = "<a/>"
VALIDATE = ["validate", "--well-formed-only", "--column", "xml"]


@pytest.fixture
def passed(program):
    def run(source, output="out.parquet", *options):
        subprocess.run([program, *VALIDATE, source, "--output", output, *options], check=True)
        return output

    return run


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


DUCKDB_VALUES = [
    "interval '1 month 2 days 3.004 seconds'",
    "[interval '14 months', null]",
    "{'span': interval '1 month 1 day', 'n': 1}",
    "null::interval",
    "'infinity'::date",
    "'-infinity'::timestamp",
    "timestamptz '9999-12-31 00:00:00+00'",
    "'2024-01-01 00:00:00.123456789'::timestamp_ns",
    "12345678901234567890.123456789::decimal(38,9)",
    "18446744073709551615::ubigint",
    "'550e8400-e29b-41d4-a716-446655440000'::uuid",
    "'{\"a\": 1}'::json",
    "map {'k': [1, 2]}",
    "time '01:02:03'",
]


@pytest.mark.parametrize("through", ["out.parquet", "out.ds"])
def test_duckdb(passed, through):
    values = ", ".join(f"{value} v{number}" for number, value in enumerate(DUCKDB_VALUES))
    duckdb.sql(f"copy (select '{XML}' xml, {values}) to 'in.parquet'")
    passed(passed("in.parquet", through), "again.parquet")
    seen = "select typeof(columns(*)), columns(*)::varchar from '{}'"
    assert (
        duckdb.sql(seen.format("again.parquet")).fetchall()
        == duckdb.sql(seen.format("in.parquet")).fetchall()
    )
    [row] = lines(passed("in.parquet", "out.jsonl"))
    assert [row["v0"], row["v4"], row["v5"]] == ["1 mons 2 days 3.004000000 secs", "infinity", "-infinity"]


def test_polars(passed):
    frame = pl.DataFrame(
        {
            "xml": [XML, XML],
            "kind": pl.Series(["b", "a"], dtype=pl.Enum(["a", "b", "c"])),
            "label": pl.Series(["x", None], dtype=pl.Categorical),
            "items": [[{"n": 1}], []],
            "span": [dt.timedelta(days=1), None],
            "at": pl.Series([dt.datetime(2024, 1, 1), None]).dt.replace_time_zone("Europe/Berlin"),
            "price": [Decimal("1.50"), None],
        }
    )
    frame.write_parquet("in.parquet")
    back = pl.read_parquet(passed("in.parquet"))
    assert back.schema == frame.schema and back.equals(frame)


@pytest.mark.parametrize("index", [[10, 35], pd.Index(["a", "b"], name="key"), None])
def test_pandas(passed, index):
    columns = {
        "xml": [XML] * 2,
        "n": pd.array([2**60 + 3, None], "Int64"),
        "kind": pd.Categorical(["a", "b"]),
    }
    pd.DataFrame(columns, index=index).to_parquet("in.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(passed("in.parquet")), pd.read_parquet("in.parquet"))
    assert pq.read_schema("out.parquet").equals(pq.read_schema("in.parquet"))


@pytest.mark.parametrize("output", ["out.parquet", "out.ds"])
def test_the_categories_of_several_files_may_outgrow_the_keys_of_each(passed, output):
    os.mkdir("in")
    names = {part: [f"{part}{number}" for number in range(100)] for part in "abc"}
    for part, own in names.items():
        pd.DataFrame({"xml": XML, "kind": pd.Categorical(own)}).to_parquet(f"in/{part}.parquet")
    passed("in/a.parquet", output)
    os.remove("in/a.parquet")
    passed("in", output, "--if-exists", "append")
    assert list(pd.read_parquet(passed(output, "all.parquet")).kind) == [
        it for own in names.values() for it in own
    ]


def test_pyarrow_dates_and_old_timestamps(passed):
    table = pa.table(
        {
            "xml": [XML],
            "day": pa.array([dt.date(2024, 1, 1)], pa.date64()),
            "far": [dt.datetime(9999, 12, 31)],
            "fine": pa.array([1_700_000_000_123_456_789], pa.timestamp("ns")),
        }
    )
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True)
    back = pq.read_table(passed("in.parquet"))
    assert back.schema.field("day").type == pa.date32() and back.cast(table.schema).equals(table)


@pytest.mark.parametrize("year", [2024, 9999])
def test_files_whose_types_differ_in_size_share_the_larger(passed, year):
    os.mkdir("in")
    parts = [("ns", 2024, 5, pa.list_), ("us", year, 7, pa.large_list)]
    for unit, own_year, digits, list_of in parts:
        columns = {
            "xml": [XML],
            "at": pa.array([dt.datetime(own_year, 1, 1)], pa.timestamp(unit)),
            "price": pa.array([Decimal("1.5")], pa.decimal128(digits, digits - 3)),
            "items": pa.array([[1]], list_of(pa.int64())),
        }
        pq.write_table(pa.table(columns), f"in/{unit}.parquet")
    back = pq.read_table(passed("in"))
    at = pa.timestamp("ns") if year == 2024 else pa.string()
    assert back.schema.types[1:] == [at, pa.decimal128(7, 4), pa.large_list(pa.int64())]
    assert [str(it)[:10] for it in back["at"].to_pylist()] == ["2024-01-01", f"{year}-01-01"]
    assert back["price"].to_pylist() == [Decimal("1.5")] * 2 and back["items"].to_pylist() == [[1]] * 2


def large_rows_from_duckdb():
    duckdb.sql("copy (select '<a>' || repeat('x', 300000) || '</a>' xml from range(1100)) to 'in.parquet'")


def large_rows_after_small_ones():
    rows = [XML] * 100_000 + [f"<a>{number}{'x' * 1_000_000}</a>" for number in range(300)]
    pq.write_table(pa.table({"xml": rows}), "in.parquet", write_batch_size=1, use_dictionary=False)


@pytest.mark.parametrize("write", [large_rows_from_duckdb, large_rows_after_small_ones])
def test_large_rows_are_read_a_few_at_a_time(program, write):
    write()
    # A child's peak counts from its parent's size, so a small process stands between.
    measure = (
        "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, program, *VALIDATE, "in.parquet", "--threads", "1"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert " 0 rejected" in ran.stderr and int(ran.stdout) < 160_000
