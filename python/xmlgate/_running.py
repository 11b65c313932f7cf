"""Jobs, and what all runs share: their messages go to `logging`, and a failure is raised."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from . import _native
from ._keywords import texts
from ._options import RunOptions
from ._results import Message, RunError, Summary, summary_from

if TYPE_CHECKING:
    from typing_extensions import Unpack

_LOGGER = logging.getLogger("xmlgate")
_LEVELS = {"warning": logging.WARNING, "info": logging.INFO, "trace": logging.DEBUG}


def run(
    job: str | os.PathLike[str], params: Mapping[str, object] | None = None, **options: Unpack[RunOptions]
) -> Summary:
    """Runs a job file or a sequence, with the options of `xmlgate run`.

    Raises `RunError` if it fails. Rejects within the job's thresholds are no failure.
    """
    given = texts(options)
    given["param"] = given.get("param", []) + texts({"params": params})["params"]
    return conclude(_native.run(job, given, log))


def log(level: str, text: str) -> None:
    _LOGGER.log(_LEVELS[level], "%s", text)


def conclude(ending: str) -> Summary:
    fields = json.loads(ending)
    if fields["failure"] is None:
        return summary_from(fields["summary"])
    summary = fields["summary"] and summary_from(fields["summary"])
    messages = [Message(**it) for it in fields["failure"]]
    # The log's lines name the row too.
    lines = summary.fatals if summary and summary.fatals else map(str, messages)
    raise RunError("\n".join(lines), messages, summary)
