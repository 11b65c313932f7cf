"""Python's `csv` and pyarrow read what the command writes."""

import csv
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

ROWS = [
    {"id": "1", "note": 'a "quoted", word', "xml": "<qty>\r\n1\n</qty>"},
    {"id": "2", "note": "Süd; 東京", "xml": '<qty a="b,c">\nzero</qty>'},
    {"id": "3", "note": " padded\t", "xml": "<qty>3</qty><!-- \\ ' \" -->"},
    {"id": "4", "note": "two\nlines", "xml": "<qty>4"},
]
REASONS = ["error_count", "error_message", "error_fields", "error_codes", "error_details"]


def with_csv(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.endswith("tsv") else ",", strict=True))


def with_pyarrow_csv(path):
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    converting = pyarrow.csv.ConvertOptions(column_types={"id": pa.string()})
    return pyarrow.csv.read_csv(path, parse_options=parsing, convert_options=converting).to_pylist()


def with_parquet(path):
    return pq.read_table(path).to_pylist()


def with_segments(path):
    files = [it for it in Path(f"{path}.parts").rglob("[!.]*") if it.is_file()]
    return sorted((row for file in files for row in with_parquet(file)), key=lambda row: row["id"])


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        ("csv", with_csv),
        ("tsv", with_csv),
        ("csv", with_pyarrow_csv),
        ("parquet", with_parquet),
        ("ds", with_segments),
    ],
)
def test_outputs_and_rejects(cli, suffix, read):
    with open("in.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ROWS[0])
        writer.writeheader()
        writer.writerows(ROWS)
    targets = ["--output", f"passed.{suffix}", "--rejects", f"rejects.{suffix}"]
    cli(
        "validate",
        "in.csv",
        "--column",
        "xml",
        "--schema",
        "fixtures/library/qty.xsd",
        *targets,
    )

    assert read(f"passed.{suffix}") == ROWS[0::2]
    rejects = read(f"rejects.{suffix}")
    assert [list(row) for row in rejects] == [[*ROWS[0], *REASONS]] * 2
    assert [{name: row[name] for name in ROWS[0]} for row in rejects] == ROWS[1::2]
    assert [int(row["error_count"]) for row in rejects] == [2, 1]
    assert len(rejects[0]["error_message"].splitlines()) == 2


@pytest.mark.parametrize(("suffix", "read"), [("csv", with_csv), ("parquet", with_parquet)])
def test_rejected_files_come_with_their_text(cli, suffix, read):
    cli("validate", "fixtures/incoming", "--rejects", f"rejects.{suffix}")
    rejects = read(f"rejects.{suffix}")
    assert rejects
    assert all(row["document"].encode() == Path(row["source"]).read_bytes() for row in rejects)
