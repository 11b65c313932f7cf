"""Business rules from Python."""

import pickle
import shutil
from pathlib import Path

import pyarrow as pa
import pytest

import xmlgate

WRONG_TOTAL = Path("fixtures/schematron/po-1008.xml")


def test_a_finding_has_the_rule_and_both_sides():
    result = xmlgate.Validator("schemas/order.xsd", schematron="schemas/order.sch").validate(WRONG_TOTAL)
    [message] = result.messages
    assert (result.verdict, message.id, message.flag) == ("invalid", "ORD-01", "fatal")
    assert message.test == "xs:decimal(o:Total) = $lines"
    assert "(found 125.00, expected 122.00)" in str(message)


def test_a_pickle_takes_its_rules_along():
    pickled = pickle.dumps(xmlgate.Validator(schematron=["schemas/order.sch"], on_error="warning"))
    shutil.rmtree("schemas")
    result = pickle.loads(pickled).validate(WRONG_TOTAL)
    assert (result.verdict, result.route, result.messages[0].id) == ("invalid", "passed", "ORD-01")


def test_a_table_is_split_by_rules():
    table = pa.table({"xml": [WRONG_TOTAL.read_text(), Path("fixtures/incoming/po-1001.xml").read_text()]})
    passed, rejected = xmlgate.Validator(schematron="schemas/order.sch").split(table)
    assert (passed.num_rows, rejected["error_codes"].to_pylist()) == (1, ["ORD-01"])


def test_rules_that_do_not_load_raise():
    with pytest.raises(xmlgate.SchemaError, match="no phase 'night'"):
        xmlgate.Validator(schematron="schemas/order.sch", phase="night")
