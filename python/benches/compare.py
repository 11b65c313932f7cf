"""Measures the installed package beside lxml, xmlschema and Spark's own XSD validation.

    python python/benches/compare.py [python] [spark]

Rivals take turns, each figure is the best of several rounds, and every round's verdicts are checked.
"""

import os
import platform
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import xmlgate

SCHEMA = Path(__file__).resolve().parents[2] / "schemas/order.xsd"
NAMESPACES = ' xmlns="urn:example:order" xmlns:c="urn:example:common"'
ROUNDS = 5
# One order in this many is invalid, where a workload has faults.
FAULTY = 10


def order(number, lines, namespaces=NAMESPACES, is_faulty=False):
    items = "".join(
        f'<Line number="{line}"><Sku>BRK-{(number + line) % 10_000:04}</Sku>'
        f"<Quantity>{0 if is_faulty and line == lines else 1 + number % 40}</Quantity>"
        f"<Price>{number % 900}.{line % 100:02}</Price></Line>\n"
        for line in range(1, lines + 1)
    )
    return (
        f'<Order id="PO-{number + 1000}"{namespaces}><Issued>2026-03-{1 + number % 28:02}</Issued>\n'
        f"<Buyer><c:Name>Buyer {number}</c:Name><c:City>Genève</c:City><c:Country>CH</c:Country></Buyer>\n"
        f'{items}<Delivery line="1" by="2026-04-01"/><Total>{number % 5000}.00</Total></Order>\n'
    )


def orders(count, lines):
    return [order(number, lines, is_faulty=number % FAULTY == 0) for number in range(count)]


def batch(count):
    return f'<Orders sender="bench"{NAMESPACES}>{"".join(order(n, 10, "") for n in range(count))}</Orders>'


def best_times(rivals, clock):
    """`rivals` maps a name to a function and the result that it must give."""
    times = dict.fromkeys(rivals, float("inf"))
    for _ in range(ROUNDS):
        for name, (work, expected) in rivals.items():
            start = clock()
            result = work()
            times[name] = min(times[name], clock() - start)
            assert result == expected, f"{name} gave {result}, not {expected}"
    return times


def from_python():
    import pyarrow
    import xmlschema
    from lxml import etree

    ours, pure = xmlgate.Validator(SCHEMA), xmlschema.XMLSchema(SCHEMA)
    grammar = etree.XMLSchema(file=str(SCHEMA))
    validating = etree.XMLParser(schema=grammar)

    def while_parsing(document):
        try:
            return etree.fromstring(document, validating) is not None
        except etree.XMLSyntaxError:
            return False

    judges = {
        "`is_valid`": ours.is_valid,
        "`validate`": lambda document: ours.validate(document).verdict == "valid",
        "lxml, tree": lambda document: grammar.validate(etree.fromstring(document)),
        "lxml, while parsing": while_parsing,
        "xmlschema": pure.is_valid,
    }
    # The documents, a share of them that xmlschema gets through in a second or so, and how many are valid.
    small, mixed = [order(n, 2) for n in range(20_000)], orders(20_000, 2)
    workloads = {
        "small": (small, small[:400], 1),
        "small, a tenth invalid": (mixed, mixed[:400], 1 - 1 / FAULTY),
        "large": ([batch(20_000)], [batch(200)], 1),
    }
    print("| MB/s | bytes each | " + " | ".join(judges) + " | `validate` against lxml's best |")
    print("|---" * (len(judges) + 3) + "|")
    for workload, (whole, share, valid) in workloads.items():
        inputs = {name: [it.encode() for it in (share if name == "xmlschema" else whole)] for name in judges}
        rivals = {
            name: (lambda name=name, all=inputs: sum(map(judges[name], all[name])), round(len(its) * valid))
            for name, its in inputs.items()
        }
        times = best_times(rivals, time.process_time)
        speeds = {name: sum(map(len, inputs[name])) / 1e6 / times[name] for name in judges}
        ratio = speeds["`validate`"] / max(speeds["lxml, tree"], speeds["lxml, while parsing"])
        cells = " | ".join(f"{speed:.3g}" for speed in speeds.values())
        print(f"| {workload} | {len(whole[-1].encode()):,} | {cells} | {ratio:.1f} times |")

    table = pyarrow.table({"xml": orders(200_000, 2)})
    rivals = {"split": (lambda: len(ours.split(table).rejected), len(table) // FAULTY)}
    seconds = best_times(rivals, time.perf_counter)["split"]
    print(
        f"\n`split`, wall time: {len(table) / seconds:,.0f} rows/s, {table.nbytes / 1e6 / seconds:.0f} MB/s\n"
    )


def in_spark():
    import pyarrow.parquet
    from pyspark.sql import SparkSession, functions

    import xmlgate.spark

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    ours = xmlgate.Validator(SCHEMA)

    def with_ours(df):
        return xmlgate.spark.split(xmlgate.spark.validate(df, "xml", ours))[1].count()

    def with_sparks(df, **options):
        # The least that Spark can be asked to extract, so that the time is the validation's.
        row = functions.from_xml("xml", "_id string, _corrupt_record string", options)
        return df.select(row.alias("row")).agg(functions.count("row._corrupt_record")).first()[0]

    print("| seconds | MB | xmlgate | `rowValidationXSDPath` | `from_xml`, not validating | ratio |")
    print("|---" * 6 + "|")
    for count, lines in ((100_000, 2), (5_000, 200)):
        with tempfile.TemporaryDirectory() as folder:
            table, parts = pyarrow.table({"xml": orders(count, lines)}), spark.sparkContext.defaultParallelism
            for part in range(parts):
                rows = table[count * part // parts : count * (part + 1) // parts]
                pyarrow.parquet.write_table(rows, f"{folder}/{part}.parquet")
            df = spark.read.parquet(folder)
            rivals = {
                "ours": (lambda df=df: with_ours(df), count // FAULTY),
                "xsd": (lambda df=df: with_sparks(df, rowValidationXSDPath=str(SCHEMA)), count // FAULTY),
                "plain": (lambda df=df: with_sparks(df), 0),
            }
            times = best_times(rivals, time.perf_counter)
        cells = " | ".join(f"{seconds:.2f}" for seconds in times.values())
        name = f"{count:,} rows of {table.nbytes // count:,} bytes"
        print(f"| {name} | {table.nbytes / 1e6:.0f} | {cells} | {times['xsd'] / times['ours']:.1f} times |")
    spark.stop()


if __name__ == "__main__":
    versions = ", ".join(f"{name} {version(name)}" for name in ("xmlgate", "lxml", "xmlschema", "pyspark"))
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}\n")
    for part in sys.argv[1:] or ["python", "spark"]:
        {"python": from_python, "spark": in_spark}[part]()
