"""Real Spark, with two executor processes that cannot see the schema files."""

import os
import shutil
import sys
from pathlib import Path

import pyspark
import pytest
from pyspark.errors import PythonException
from pyspark.sql import SparkSession

import xmlgate
import xmlgate.spark

REASONS = ["error_count", "error_message", "error_fields", "error_codes"]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    home = tmp_path_factory.mktemp("spark")
    # The executors' working folders go under SPARK_HOME, so that is a folder of links.
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(Path(pyspark.__file__).with_name(part))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "3",
            "spark.task.maxFailures": "1",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
            "spark.cores.max": "2",
        }
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture
def expected(cli_rows):
    rows = cli_rows("fixtures/incoming", "--schema", "schemas/order.xsd", "--level", "strict")
    return {Path(row["source"]).name: row for row in rows}


@pytest.fixture
def files(spark):
    return spark.read.format("binaryFile").load(str(Path("fixtures/incoming").resolve()))


def quantities(spark, *cells):
    return spark.createDataFrame(list(enumerate(cells)), "id long, xml string")


def test_binary_files_get_the_command_lines_verdicts(files, orders, expected):
    checked = xmlgate.spark.validate(files.repartition(2), "content", orders)
    shutil.rmtree("schemas")
    assert checked.columns == [*files.columns, "verdict", *REASONS]
    rows = {Path(row.path).name: row for row in checked.collect()}
    assert {name: row.verdict for name, row in rows.items()} == {n: r["verdict"] for n, r in expected.items()}
    for name, row in rows.items():
        causes = [it for it in expected[name]["messages"] if it["level"] == "reject"]
        assert row.error_count == (len(causes) or None)
        assert all(it["id"] in row.error_codes and it["text"] in row.error_message for it in causes)
        assert row.content == Path("fixtures/incoming", name).read_bytes()


def test_strings_are_split(spark, qty):
    df = quantities(spark, "<qty>1</qty>", "<qty>x</qty>", None, "<qty>4</qty>")
    passed, rejected = xmlgate.spark.split(xmlgate.spark.validate(df, "xml", qty))
    assert passed.schema == df.schema
    assert sorted(row.id for row in passed.collect()) == [0, 3]
    invalid, null = sorted(rejected.collect())
    assert (invalid.verdict, invalid.error_fields) == ("invalid", "/qty")
    assert (null.verdict, null.error_message) == ("refused", "the column `xml` is null")
    assert xmlgate.spark.validate(df.limit(0), "xml", qty).count() == 0


def test_the_levels_hold(spark):
    df = quantities(spark, "<qty>1</qty>", "<qty>x</qty>")
    lenient = xmlgate.Validator("fixtures/library/qty.xsd", on_error="warning")
    assert xmlgate.spark.split(xmlgate.spark.validate(df, "xml", lenient))[0].count() == 2
    harsh = xmlgate.Validator("fixtures/library/qty.xsd", on_error="fatal")
    with pytest.raises(PythonException, match=r"RunError: partition \d.*/qty"):
        xmlgate.spark.validate(df, "xml", harsh).count()


def test_each_worker_compiles_once(spark, orders):
    def note(batches):
        from xmlgate._validator import _unpacked

        for batch in batches:
            yield batch.from_pylist(
                [
                    {
                        "executor": os.getppid(),
                        "worker": os.getpid(),
                        "n": count(_unpacked),
                    }
                ]
            )

    def count(cache):
        return cache.cache_info().misses

    df = spark.range(24, numPartitions=8).selectExpr("'<a/>' as xml")
    notes = xmlgate.spark.validate(df, "xml", orders).mapInArrow(note, "executor long, worker long, n long")
    rows = notes.collect()
    assert len({row.executor for row in rows}) == 2
    assert len({(row.worker, row.n) for row in rows}) == len({row.worker for row in rows}) < 8


def test_structured_streaming(spark, files, orders, expected, site):
    stream = spark.readStream.format("binaryFile").schema(files.schema).option("maxFilesPerTrigger", 4)
    checked = xmlgate.spark.validate(stream.load(str(site / "fixtures/incoming")), "content", orders)
    assert all(part.isStreaming for part in xmlgate.spark.split(checked))

    def write(batch, _):
        xmlgate.spark.split(batch)[1].write.mode("append").parquet(str(site / "rejects"))

    writer = checked.writeStream.foreachBatch(write).option("checkpointLocation", str(site / "state"))
    writer.trigger(availableNow=True).start().awaitTermination()
    rejects = spark.read.parquet(str(site / "rejects")).collect()
    assert {Path(row.path).name: row.verdict for row in rejects} == {
        name: row["verdict"] for name, row in expected.items() if row["route"] == "rejected"
    }


def test_odd_names_and_other_types_come_through(spark):
    df = spark.sql(
        "select '<qty>x</qty>' as `a.b`, timestamp'2026-01-31 10:00' as `Verdict`, "
        "named_struct('m', map('k', array(1.5))) as `c d`, 1 as left_out"
    )
    validator = xmlgate.Validator(
        "fixtures/library/qty.xsd",
        count_column="n.errors",
        reject_columns=df.columns[:3],
    )
    with pytest.raises(ValueError, match="verdict_column"):
        xmlgate.spark.validate(df, "a.b", validator)
    with pytest.raises(TypeError, match="string or binary, not int"):
        xmlgate.spark.validate(df, "left_out", validator, verdict_column="v")
    [row] = xmlgate.spark.split(xmlgate.spark.validate(df, "a.b", validator, verdict_column="v"))[1].collect()
    assert row[:5] == (*df.first()[:3], "invalid", 1)


def test_what_spark_writes_comes_back_the_same(spark, cli):
    frame = spark.sql(r"""
        select '<a b="c">\\</a>' xml, timestamp '9999-12-31 00:00:00' valid_to, date '0001-01-01' since,
            12.50 price, array(named_struct('at', timestamp '2024-03-04 10:00:00.123456')) events,
            'DE' country
    """)
    source, text, back = (str(Path(name).absolute()) for name in ("table", "text", "back.parquet"))
    frame.write.partitionBy("country").parquet(source)
    cli("validate", source, "--well-formed-only", "--column", "xml", "--output", back, exits=[0])
    again = spark.read.parquet(back)
    assert again.dtypes == frame.dtypes and again.exceptAll(frame).isEmpty() and again.count() == 1

    frame.select("xml").write.csv(text, header=True)
    cli(
        "validate",
        text,
        "--well-formed-only",
        "--column",
        "xml",
        "--escape",
        "\\",
        "--output",
        "text.parquet",
    )
    assert spark.read.parquet(str(Path("text.parquet").absolute())).first().xml == frame.first().xml


def test_rules_reach_the_executors(spark):
    validator = xmlgate.Validator(schematron="schemas/order.sch")
    names = ["fixtures/schematron/po-1008.xml", "fixtures/incoming/po-1001.xml"]
    df = spark.createDataFrame([(Path(name).read_text(),) for name in names], "xml string")
    checked = xmlgate.spark.validate(df, "xml", validator)
    shutil.rmtree("schemas")
    rows = checked.collect()
    assert [(row.verdict, row.error_codes or "") for row in rows] == [("invalid", "ORD-01"), ("valid", "")]


def test_records_are_exploded_with_typed_columns_that_parquet_has_too(spark, cli):
    schema, statement = "fixtures/bank/statement.xsd", Path("fixtures/bank/statement.xml")
    df = quantities(spark, statement.read_text(), "<Report", statement.read_text())
    options = {"record": "Entry", "all_fields": True, "field": {"account": "../Account"}}
    checked = xmlgate.spark.validate(df, "xml", xmlgate.Validator(schema), **options).persist()
    passed, rejected = xmlgate.spark.split(checked)
    assert sorted((row.id, row.record) for row in passed.collect()) == [(0, 1), (0, 3), (2, 1), (2, 3)]
    rejects = sorted((row.id, row.record, row.xml[:6]) for row in rejected.collect())
    assert rejects == [(0, 2, "<Entry"), (1, None, "<Repor"), (2, 2, "<Entry")]
    assert "account" not in rejected.columns

    flags = ["--record=Entry", "--all-fields", "--field=account=../Account", "--output=entries.parquet"]
    cli("validate", statement, "--schema", schema, *flags)
    loaded = spark.read.parquet(str(Path("entries.parquet").resolve())).drop("source")
    exploded = passed.filter("id = 0").drop("id", "xml")
    assert (loaded.dtypes, loaded.collect()) == (exploded.dtypes, exploded.collect())
    assert str(loaded.first().Charge[1].value) == "0.20"


def test_two_columns_may_have_one_name(spark, qty):
    df = spark.createDataFrame([(1, "a", "<qty>1</qty>"), (2, "b", "<qty>x</qty>")]).toDF("id", "id", "xml")
    passed, rejected = xmlgate.spark.split(xmlgate.spark.validate(df, "xml", qty, all_fields=True))
    assert passed.columns == ["id", "id", "xml", "value"]
    assert ([tuple(row) for row in passed.collect()], rejected.count()) == ([(1, "a", "<qty>1</qty>", 1)], 1)
