"""XSD validation for data pipelines: documents, tables and jobs. Spark's part is in `xmlgate.spark`."""

from . import _native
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
    "RunError",
    "SchemaError",
    "Split",
    "StageSummary",
    "Summary",
    "Target",
    "Validator",
    "run",
]
