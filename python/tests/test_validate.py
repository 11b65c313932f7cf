import dataclasses
import gzip
import io
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import xmlgate

GOOD = Path("fixtures/incoming/po-1001.xml")


def test_verdicts_and_messages_are_the_command_lines(orders, cli_rows):
    rows = cli_rows("fixtures/incoming", "--schema", "schemas/order.xsd", "--level", "strict")
    assert {row["verdict"] for row in rows} >= {"valid", "invalid", "malformed"}
    for row in rows:
        result = orders.validate(Path(row["source"]))
        assert (result.verdict, result.route) == (row["verdict"], row["route"])
        assert result.messages == [xmlgate.Message(**fields) for fields in row["messages"]]
        assert bool(result) == orders.is_valid(Path(row["source"])) == (row["verdict"] == "valid")


@pytest.mark.parametrize(
    "form",
    [bytes, bytearray, memoryview, bytes.decode, io.BytesIO],
    ids=lambda form: form.__name__,
)
def test_each_form_of_document(qty, form):
    assert qty.validate(form(b"<qty>3</qty>")).verdict == "valid"
    assert qty.validate(form(b"<qty>three</qty>")).verdict == "invalid"
    assert qty.validate(form(b"")).verdict == "malformed"


def test_text_is_decoded_already_and_bytes_are_not(qty):
    text = '<?xml version="1.0" encoding="UTF-16"?><qty>3</qty><!-- é -->'
    assert qty.is_valid(text)
    assert qty.is_valid("\ufeff" + text)
    assert qty.is_valid(text.encode("utf-16"))
    assert not qty.is_valid(text.encode("utf-8"))


def test_a_files_hints_start_from_its_folder():
    validator = xmlgate.Validator()
    assert validator.validate(GOOD).verdict == "valid"
    with GOOD.open("rb") as file:
        assert validator.validate(file).verdict == "valid"
    assert validator.validate(GOOD.read_bytes()).verdict == "refused"


def test_any_binary_file(orders):
    Path("order.xml.gz").write_bytes(gzip.compress(GOOD.read_bytes()))
    with gzip.open("order.xml.gz") as file:
        assert orders.is_valid(file)


def test_a_missing_file_is_refused(orders):
    result = orders.validate(Path("nowhere.xml"))
    assert (result.verdict, result.messages[0].id) == ("refused", "row.unreadable")


def test_what_a_file_raises_is_no_verdict(orders):
    with pytest.raises(EOFError):
        orders.validate(gzip.open(io.BytesIO(gzip.compress(GOOD.read_bytes())[:-20])))  # noqa: SIM115


def test_what_is_no_document(orders):
    with pytest.raises(TypeError, match="not NoneType"):
        orders.validate(None)
    with GOOD.open() as file, pytest.raises(TypeError, match="binary mode"):
        orders.validate(file)


def test_a_message_is_data_and_a_line(qty):
    result = qty.validate("\n<qty>three</qty>")
    [message] = result.messages
    assert (message.line, message.path, message.found, message.level) == (
        2,
        "/qty",
        "three",
        "reject",
    )
    assert str(message).startswith("2:") and str(message).endswith(f"{message.text} [{message.id}]")
    assert dataclasses.asdict(message)["rule"] == message.rule
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_bad_schema_raises_with_its_messages():
    Path("bad.xsd").write_text(Path("fixtures/library/qty.xsd").read_text().replace("positive", "postive"))
    with pytest.raises(xmlgate.SchemaError, match="postiveInteger") as raised:
        xmlgate.Validator("bad.xsd")
    [message] = pickle.loads(pickle.dumps(raised.value)).messages
    assert (message.file, message.line) == ("bad.xsd", 2)
    with pytest.raises(xmlgate.SchemaError, match=r"missing\.xsd"):
        xmlgate.Validator("missing.xsd")


def test_options_are_the_command_lines():
    schemas = [Path("schemas/order.xsd"), "fixtures/library/qty.xsd"]
    assert xmlgate.Validator(schemas, root=None).is_valid("<qty>1</qty>")
    assert not xmlgate.Validator(schemas, root="Order").is_valid("<qty>1</qty>")
    assert xmlgate.Validator(well_formed_only=True).validate("<a/>").verdict == "well-formed"
    assert xmlgate.Validator(well_formed_only=False).validate("<a/>").verdict == "refused"
    assert not xmlgate.Validator(well_formed_only=True, max_depth=1).is_valid("<a><b/></a>")
    lenient = xmlgate.Validator(schemas, on_error="warning", max_messages=1).validate('<qty a="">x</qty>')
    assert (lenient.verdict, lenient.route, lenient.omitted) == ("invalid", "passed", 1)


@pytest.mark.parametrize(
    ("options", "kind", "text"),
    [
        (
            {"levl": "strict"},
            TypeError,
            "unexpected keyword argument 'levl'; did you mean 'level'",
        ),
        (
            {"level": "harsh"},
            ValueError,
            "`level` cannot be `harsh`; expected one of default, strict",
        ),
        ({"max_depth": -1}, ValueError, "`max_depth` cannot be `-1`"),
        ({"follow_hints": "maybe"}, ValueError, "expected true or false"),
        ({"root": ["a", "b"]}, TypeError, "`root` takes one value"),
        ({"schema": b"<xs:schema/>"}, TypeError, "not bytes"),
        ({"threads": 2}, TypeError, "option of split"),
        ({"record": "Order"}, TypeError, "xmlgate.read"),
    ],
)
def test_bad_options(options, kind, text):
    with pytest.raises(kind, match=text):
        xmlgate.Validator(**options)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_the_gil_is_released(qty):
    """The document's end comes from a Python thread, which could not run if the validator held the GIL."""
    os.mkfifo("pipe")
    writer = threading.Thread(target=Path("pipe").write_text, args=["<qty>3</qty>" + " " * 1_000_000])
    writer.start()
    assert qty.is_valid(Path("pipe"))
    writer.join()


def test_threads_share_a_validator(qty):
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(qty.is_valid, (f"<qty>{n % 3}</qty>" for n in range(3000))))
    assert verdicts == [n % 3 > 0 for n in range(3000)]
