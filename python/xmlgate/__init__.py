"""XSD validation for data pipelines: documents, tables and jobs. Spark's part is in `xmlgate.spark`."""

from . import _native
from ._reading import Rows, Stream, read
from ._results import (
    Cause,
    Error,
    LeftAlone,
    Message,
    Result,
    RunError,
    SchemaError,
    StageSummary,
    Summary,
    Target,
)
from ._running import run
from ._validator import Split, Validator

__version__: str = _native.VERSION

__all__ = [
    "Cause",
    "Error",
    "LeftAlone",
    "Message",
    "Result",
    "Rows",
    "RunError",
    "SchemaError",
    "Split",
    "StageSummary",
    "Stream",
    "Summary",
    "Target",
    "Validator",
    "read",
    "run",
]
