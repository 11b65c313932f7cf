"""The validator, and its copies in other processes."""

from __future__ import annotations

import functools
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from . import _native, _tables
from ._keywords import texts
from ._options import FilePath, SplitOptions, ValidatorOptions
from ._results import Result, SchemaError, messages_from
from ._running import conclude, log

if TYPE_CHECKING:
    from typing_extensions import Unpack


class BinaryFile(Protocol):
    def read(self, size: int, /) -> bytes: ...


Document: TypeAlias = bytes | bytearray | memoryview | str | os.PathLike[str] | BinaryFile
Packed: TypeAlias = tuple[str, tuple[tuple[str, bytes], ...]]


class Split(NamedTuple):
    """The two parts of a table."""

    passed: Any
    rejected: Any


class Validator:
    """Judges documents. Build one and share it among threads; it pickles with its schema files.

    The options are those of `xmlgate validate`, with `_` for `-`, such as `level="strict"`, `catalog=[...]`,
    `max_depth=100` or `on_error="warning"`. A schema that does not load raises `SchemaError`.
    """

    def __init__(
        self, schema: FilePath | Iterable[FilePath] | None = None, **options: Unpack[ValidatorOptions]
    ) -> None:
        self._native = _built(_native.Validator, texts({"schema": schema, **options}))
        self._packed: Packed | None = None

    def validate(self, document: Document) -> Result:
        """Judges bytes, a str of XML, the file at a `Path`, or the rest of a binary file."""
        verdict, is_rejected, messages, omitted = self._native.validate(document)
        found = messages_from(messages) if messages else []
        return Result(verdict, "rejected" if is_rejected else "passed", found, omitted)

    def is_valid(self, document: Document) -> bool:
        """Whether the verdict is `valid`, or `well-formed` where that is all that was asked."""
        return self._native.is_valid(document)

    def split(self, table: object, column: str = "xml", **options: Unpack[SplitOptions]) -> Split:
        """The rows that pass, and those that are rejected with the reject columns added.

        A pandas or Polars frame gives two of its kind, and any other Arrow stream two pyarrow tables.
        The options are `threads`, the thresholds such as `max_rejects`, and those of the log.
        `field`, `typed` and `all_fields` add columns to the rows that pass.
        A message of level fatal, or a threshold, raises `RunError`.
        """
        for name in options.keys() & {"record", "fill_defaults"}:
            raise TypeError(f"`{name}` is an option of jobs and of xmlgate.read(), not of split()")
        frame = _tables.wrap(table)
        added, picked = self._native.reject_columns()
        kept = [at for at, name in enumerate(frame.names) if not picked or name in picked]
        _tables.check_present(frame.names, [column, *picked])
        _tables.check_free([frame.names[at] for at in kept], added, _tables.REASONS)
        marks = self._mark(frame.documents(column), None, options)
        _tables.check_fields(frame.names, marks.fields())
        return Split(*frame.split(marks, kept, added))

    def _mark(self, documents: object, piece: str | None, options: Mapping[str, object]) -> Any:
        ending, marks = self._native.mark(documents, piece, texts(options), log)
        conclude(ending)
        return marks

    def __reduce__(self) -> tuple[Callable[[Packed], Validator], tuple[Packed]]:
        if self._packed:
            return _unpacked, (self._packed,)
        options, files = self._native.pack()
        return _unpacked, ((options, tuple(files)),)

    def __copy__(self) -> Validator:
        return self

    def __deepcopy__(self, memo: object) -> Validator:
        return self


def _built(build: Callable[..., _native.Validator], *arguments: object) -> _native.Validator:
    try:
        return build(*arguments)
    except _native.BadSchema as bad:
        messages = messages_from(bad.args[0])
        raise SchemaError("\n".join(map(str, messages)), messages) from None


# Pools and Spark unpickle the same validator for each task, and it is to be compiled only once.
@functools.lru_cache(maxsize=8)
def _unpacked(packed: Packed) -> Validator:
    validator = Validator.__new__(Validator)
    folder = tempfile.mkdtemp(prefix="xmlgate-")
    remove = weakref.finalize(validator, remove_folder, folder, os.getpid())
    validator._native = _built(_native.Validator.unpack, packed, folder)
    validator._packed = packed
    # Workers are often killed, which would leave the folder behind.
    if validator._native.is_self_contained():
        remove()
    return validator


def remove_folder(folder: FilePath, owner: int) -> None:
    # A forked child must leave the folder to its parent.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
