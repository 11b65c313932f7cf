import datetime
import decimal
import json
import logging
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import xmlgate

REASONS = ["error_count", "error_message", "error_fields", "error_codes"]
DOCUMENTS = [
    "<qty>1</qty>",
    "<qty>zero</qty>",
    None,
    "<qty>4</qty><!-- é -->",
    "<qty>",
    " ",
]
IDS = list(range(len(DOCUMENTS)))
PASSED, REJECTED = [0, 3], [1, 2, 4, 5]


@pytest.fixture
def table():
    return pa.table({"id": IDS, "xml": DOCUMENTS})


def test_the_same_tables_as_the_command_line_writes(qty, table, cli):
    pq.write_table(table, "in.parquet")
    targets = ["--output", "passed.parquet", "--rejects", "rejects.parquet"]
    cli(
        "validate",
        "in.parquet",
        "--column",
        "xml",
        "--schema",
        "fixtures/library/qty.xsd",
        *targets,
    )
    passed, rejected = qty.split(table)
    assert passed["id"].to_pylist() == PASSED
    assert passed.equals(pq.read_table("passed.parquet"))
    assert rejected.equals(pq.read_table("rejects.parquet").drop_columns("error_details"))


@pytest.mark.parametrize(
    "kind",
    [
        pa.large_string(),
        pa.string_view(),
        pa.binary(),
        pa.large_binary(),
        pa.binary_view(),
        pa.dictionary(pa.int8(), pa.string()),
    ],
    ids=str,
)
def test_each_type_of_column_chunked_and_sliced(qty, kind):
    padded = pa.array(["<pad/>", *DOCUMENTS, "<pad/>"], kind)
    column = pa.chunked_array([padded.slice(1, 2), padded.slice(0, 0), padded.slice(3, 4)])
    table = pa.table({"id": IDS, "body": column})
    passed, rejected = qty.split(table, column="body")
    assert passed.schema == table.schema
    assert passed.to_pylist() == [table.to_pylist()[at] for at in PASSED]
    assert rejected.drop_columns(REASONS).to_pylist() == [table.to_pylist()[at] for at in REJECTED]


def test_other_columns_come_through_as_they_are(qty, table):
    others = {
        "when": pa.array([datetime.datetime(2026, 1, n + 1) for n in IDS], pa.timestamp("ns", "UTC")),
        "sum": pa.array([decimal.Decimal(n) / 4 for n in IDS]),
        "tags": pa.array([[str(n)] * n for n in IDS], pa.large_list(pa.string_view())),
        "part": pa.array([{"a": str(n)} for n in IDS], pa.struct([("a", pa.string_view())])),
        "nothing": pa.nulls(len(IDS)),
    }
    for name, values in others.items():
        table = table.append_column(name, values)
    table = table.replace_schema_metadata({"owner": "billing"})
    passed, rejected = qty.split(table.slice(1))
    assert passed.schema.equals(table.schema, check_metadata=True)
    assert passed.to_pylist() == [table.to_pylist()[3]]
    assert rejected.drop_columns(REASONS).to_pylist() == [table.to_pylist()[at] for at in REJECTED]


def test_any_arrow_stream(qty, table):
    class Stream:
        def __arrow_c_stream__(self, requested_schema=None):
            return table.__arrow_c_stream__()

    for stream in (Stream(), table.to_reader(max_chunksize=2), table.to_batches()[0]):
        assert qty.split(stream).passed["id"].to_pylist() == PASSED


@pytest.mark.parametrize("dtype", [object, "string[python]", "string[pyarrow]", "category"])
def test_pandas_keeps_its_index_and_its_objects(qty, dtype):
    frame = pd.DataFrame(
        {"any": [object(), 1, "a", None, [], 2.5], "xml": DOCUMENTS},
        index=list("aabbcc"),
    )
    frame["xml"] = frame["xml"].astype(dtype)
    before = frame.copy()
    passed, rejected = qty.split(frame)
    pd.testing.assert_frame_equal(passed, frame.iloc[PASSED])
    pd.testing.assert_frame_equal(rejected.drop(columns=REASONS), frame.iloc[REJECTED])
    assert rejected["error_count"].dtype == "int64"
    assert rejected["error_codes"].iloc[1] == "row.empty"
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("other", [b"<qty>1</qty>", 1, Path("a.xml")])
def test_a_pandas_column_of_mixed_kinds(qty, other):
    with pytest.raises(TypeError, match="only str or only bytes"):
        qty.split(pd.DataFrame({"xml": ["<qty>1</qty>", other]}))


@pytest.mark.parametrize("dtype", [pl.String, pl.Binary, pl.Categorical])
def test_polars(qty, dtype):
    frame = pl.DataFrame({"id": IDS, "xml": DOCUMENTS}).cast({"xml": dtype})
    passed, rejected = qty.split(pl.concat([frame, frame], rechunk=False).slice(1, 6))
    assert passed.equals(frame[[3, 0]]) and passed.schema == frame.schema
    assert rejected.drop(REASONS).equals(frame[REJECTED])
    assert rejected["error_codes"][1] == "row.empty"


@pytest.mark.parametrize("make", [pa.table, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("cells", "counts"),
    [([], (0, 0)), ([None, None], (0, 2)), ([7], (0, 1)), (["<qty>1</qty>"], (1, 0))],
)
def test_no_rows_on_one_side(qty, make, cells, counts):
    passed, rejected = qty.split(make({"xml": cells}))
    assert (len(passed), len(rejected)) == counts
    assert pa.table(rejected).column_names[:5] == ["xml", *REASONS]


def test_many_rows_keep_their_order(qty):
    table = pa.table({"id": range(20_000), "xml": [f"<qty>{n % 7}</qty>" for n in range(20_000)]})
    passed, rejected = qty.split(table, threads=4)
    assert passed["id"].to_pylist() == [n for n in range(20_000) if n % 7]
    assert rejected["id"].to_pylist() == list(range(0, 20_000, 7))


def test_a_string_that_is_not_utf8_is_rejected(qty):
    cells = pa.array([b"<qty>1</qty><!-- \xe9 -->", b"<qty>1</qty>"]).view(pa.string())
    passed, rejected = qty.split(pa.table({"xml": cells}))
    assert (len(passed), len(rejected)) == (1, 1)


def test_the_reject_columns_can_be_renamed_and_picked(qty, table):
    table = table.append_column("error_count", pa.array(IDS))
    with pytest.raises(ValueError, match=r"'error_count' has to be added.*count_column"):
        qty.split(table)
    schema = "fixtures/library/qty.xsd"
    renamed = xmlgate.Validator(schema, count_column="n").split(table).rejected
    assert renamed.column_names == [*table.column_names, "n", *REASONS[1:]]
    picked = xmlgate.Validator(schema, reject_columns=["id"]).split(table)
    assert picked.rejected.column_names == ["id", *REASONS]
    assert picked.passed.column_names == table.column_names


def test_bad_calls(qty, table):
    with pytest.raises(ValueError, match=r"no column 'body', only \['id', 'xml'\]"):
        qty.split(table, "body")
    with pytest.raises(TypeError, match="not objects"):
        qty.split(pl.DataFrame({"xml": [Path("a.xml")]}))
    with pytest.raises(TypeError, match="not list"):
        qty.split(DOCUMENTS)
    with pytest.raises(TypeError, match="did you mean 'threads'"):
        qty.split(table, thread=1)
    with pytest.raises(TypeError, match="option of the validator"):
        qty.split(table, on_error="warning")


def test_a_warning_passes_and_is_logged(table, caplog):
    validator = xmlgate.Validator("fixtures/library/qty.xsd", on_error="warning")
    assert validator.split(table, log="log.jsonl").passed["id"].to_pylist() == [0, 1, 3]
    [(logger, level, text)] = caplog.record_tuples
    assert (logger, level) == ("xmlgate", logging.WARNING) and "row 2" in text and "zero" in text
    assert json.loads(Path("log.jsonl").read_text().splitlines()[-1])["id"] == "run.end"


def test_a_fatal_message_or_a_threshold_raises(qty, table):
    with pytest.raises(xmlgate.RunError, match=r"row 2.*zero"):
        xmlgate.Validator("fixtures/library/qty.xsd", on_error="fatal").split(table)
    with pytest.raises(xmlgate.RunError) as raised:
        qty.split(table, max_reject_percent=50)
    assert raised.value.messages[0].id == "run.max-reject-percent"
    assert raised.value.summary.rejected == 4
