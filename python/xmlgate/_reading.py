"""Files of XML as a table of typed columns."""

from __future__ import annotations

import os
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from . import _native
from ._keywords import texts
from ._options import FilePath, ReadOptions
from ._results import Summary
from ._running import conclude, log
from ._validator import remove_folder

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Folder:
    """A temporary folder that lasts for as long as a table in it is referred to."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="xmlgate-"))
        weakref.finalize(self, remove_folder, self.path, os.getpid())


class Stream:
    """A table for `pyarrow.table`, `polars.DataFrame`, DuckDB, or any other reader of Arrow streams.

    It can be read any number of times, a batch at a time. `path` is the Parquet file that holds it.
    """

    def __init__(self, folder: _Folder, name: str) -> None:
        self._folder = folder
        self.path = folder.path / name

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.stream(self.path)


class Rows(Stream):
    """The rows that have passed. `rejected` has the others, unless they went to a target of their own."""

    rejected: Stream | None
    summary: Summary


def read(paths: FilePath | Iterable[FilePath], **options: Unpack[ReadOptions]) -> Rows:
    """Validates files, folders, archives or tables, and gives the typed columns of what passes.

    The options are those of `xmlgate validate`. Without `field`, the columns are those of `all_fields`.
    A schema that does not load, a fatal message or a threshold raises `RunError`.
    """
    folder = _Folder()
    rows, rejected = Rows(folder, "passed.parquet"), Stream(folder, "rejected.parquet")
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"input", "output"}:
        raise TypeError(f"read() got an unexpected keyword argument '{name}'")
    implied = {"typed" if given.get("field") else "all_fields": True, "rejects": rejected.path}
    rows.summary = conclude(
        _native.validate(texts({**implied, **given, "input": paths, "output": rows.path}), log)
    )
    rows.rejected = None if "rejects" in given else rejected
    return rows
