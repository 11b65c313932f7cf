"""What calls return and raise."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Verdict = Literal["valid", "well-formed", "invalid", "malformed", "refused"]


@dataclass(frozen=True, kw_only=True)
class Message:
    """One finding, with the fields of the command line's `--format json`. `str()` gives it as one line."""

    id: str
    condition: Literal["fatal", "error", "warning", "info"]
    text: str
    level: Literal["fatal", "reject", "warning", "info", "trace"] | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    path: str | None = None
    rule: str | None = None
    found: str | None = None
    expected: str | None = None
    schema: str | None = None
    test: str | None = None
    """A Schematron rule's test. `flag`, `role`, `diagnostics` and `properties` go with it."""
    flag: str | None = None
    role: str | None = None
    diagnostics: list[dict[str, str]] = field(default_factory=list, hash=False)
    properties: list[dict[str, str]] = field(default_factory=list, hash=False)
    _shown: str = field(default="", repr=False, compare=False)

    def __str__(self) -> str:
        return self._shown or self.text


def messages_from(text: str) -> list[Message]:
    return [Message(**fields) for fields in json.loads(text)]


@dataclass(slots=True)
class Result:
    """A document's verdict, with the reasons. It is true if the verdict is `valid` or `well-formed`."""

    verdict: Verdict
    route: Literal["passed", "rejected"]
    """Where the validator's levels would send the document."""
    messages: list[Message]
    omitted: int
    """How many more messages there were than `max_messages` keeps."""

    def __bool__(self) -> bool:
        return self.verdict in ("valid", "well-formed")


@dataclass(frozen=True)
class Cause:
    """A message ID for which rows were rejected."""

    id: str
    rows: int
    example: str


@dataclass(frozen=True)
class _Counts:
    read: int
    passed: int
    rejected: int
    skipped: int


@dataclass(frozen=True)
class StageSummary(_Counts):
    name: str
    causes: list[Cause]
    """The commonest first."""


@dataclass(frozen=True)
class Target:
    """A place that the run wrote rows to."""

    stage: str | None
    role: Literal["output", "rejects"]
    path: str


@dataclass(frozen=True)
class LeftAlone:
    """The files among the inputs that did not match the pattern."""

    count: int
    files: list[str]
    """The first 100."""


@dataclass(frozen=True)
class Summary(_Counts):
    """A run as its log tells it. `dataclasses.asdict` gives plain values that JSON can hold."""

    run: str
    job: str
    host: str
    started: str
    seconds: float
    status: Literal["finished", "finished-with-warnings", "failed"]
    warnings: int
    fatals: list[str]
    left_alone: LeftAlone
    without_records: int
    """How many files were to be cut into records, and had none."""
    stages: list[StageSummary]
    targets: list[Target]


def summary_from(fields: dict[str, Any]) -> Summary:
    stages = [StageSummary(**it | {"causes": [Cause(**c) for c in it["causes"]]}) for it in fields["stages"]]
    fields = fields | {"stages": stages, "targets": [Target(**it) for it in fields["targets"]]}
    fields["left_alone"] = LeftAlone(**fields["left_alone"])
    return Summary(**fields)


class Error(Exception):
    """The base of xmlgate's exceptions."""

    def __init__(self, text: str, messages: Sequence[Message] = ()) -> None:
        super().__init__(text)
        self.messages = list(messages)


class SchemaError(Error):
    """A schema or a catalog does not load, or the options contradict each other."""


class RunError(Error):
    """A job or a split did not finish. `summary` is `None` if it did not even start."""

    def __init__(self, text: str, messages: Sequence[Message] = (), summary: Summary | None = None) -> None:
        super().__init__(text, messages)
        self.summary = summary
