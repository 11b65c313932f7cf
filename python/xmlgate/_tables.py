"""Each library's table: its column of documents goes to the validator, and marks for its rows come back.

The marks are an Arrow stream with the columns `rejected`, `verdict`, `REASONS`, and then the fields, each
with `+` before its name. Each library picks the rows itself, so that its other columns, its types and its
index stay as they are.
"""

import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from . import _native

REASONS = ["count", "message", "fields", "codes"]


def check_present(names: Sequence[str], wanted: Sequence[str]) -> None:
    for name in wanted:
        if name not in names:
            raise ValueError(f"there is no column {name!r}, only {list(names)}")
        if names.count(name) > 1:
            raise ValueError(f"more than one column is named {name!r}")


def check_free(names: Sequence[str], added: Sequence[str], roles: Sequence[str]) -> None:
    for at, (name, role) in enumerate(zip(added, roles, strict=True)):
        if name in names or name in added[:at]:
            raise ValueError(
                f"a column {name!r} has to be added, but there is one already; "
                f"drop it, or give the new one another name with {role}_column=..."
            )


def check_fields(names: Sequence[str], fields: Sequence[str]) -> None:
    for name in fields:
        if name in names:
            raise ValueError(
                f"a column {name!r} has to be added for a field, but there is one already; rename it"
            )


class ArrowTable:
    def __init__(self, table: Any) -> None:
        self.table = _pyarrow().table(table)
        self.names: list[str] = self.table.column_names

    def documents(self, column: str) -> object:
        return self.table.select([column])

    def split(self, marks: Any, kept: list[int], added: list[str]) -> tuple[Any, Any]:
        from pyarrow import compute

        table = _pyarrow().table(marks)
        mask = table["rejected"].combine_chunks()
        rejected = self._filter(self.table.select(kept), mask)
        for name, values in zip(added, table.select(REASONS).filter(mask).columns, strict=True):
            rejected = rejected.append_column(name, values)
        passed = self.table
        for name in marks.fields():
            passed = passed.append_column(name, table["+" + name])
        return self._filter(passed, compute.invert(mask)), rejected

    @staticmethod
    def _filter(table: Any, mask: Any) -> Any:
        pa = _pyarrow()
        if mask.false_count == 0:
            return table

        def filtered(column: Any) -> Any:
            chunks, start = [], 0
            for chunk in column.chunks:
                part, start = mask.slice(start, len(chunk)), start + len(chunk)
                try:
                    chunks.append(chunk.filter(part))
                except pa.ArrowNotImplementedError:
                    chunks.append(_native.filter(chunk, part))
            return pa.chunked_array(chunks, column.type)

        return pa.Table.from_arrays([filtered(column) for column in table.columns], schema=table.schema)


class PandasFrame:
    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.names: list[str] = list(frame.columns)

    def documents(self, column: str) -> object:
        pa, cells = _pyarrow(), self.frame[column]
        mixed = f"the column {column!r} must hold only str or only bytes, besides nulls"
        try:
            array = pa.array(cells, from_pandas=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
            raise TypeError(f"{mixed}: {error}") from None
        # Text among bytes has become UTF-8, whatever encoding it declares.
        if pa.types.is_binary(array.type) and any(isinstance(cell, str) for cell in cells):
            raise TypeError(mixed)
        return pa.table([array], names=[str(column)])

    def split(self, marks: Any, kept: list[int], added: list[str]) -> tuple[Any, Any]:
        table = _pyarrow().table(marks)
        mask = table["rejected"].to_numpy()
        rejected = self.frame.iloc[mask, kept].copy(deep=False)
        reasons = table.select(REASONS).filter(table["rejected"]).to_pandas()
        for name, reason in zip(added, REASONS, strict=True):
            rejected[name] = reasons[reason].array
        arrays = sys.modules["pandas"].arrays
        fields = {
            name: arrays.ArrowExtensionArray(table["+" + name].filter(~mask)) for name in marks.fields()
        }
        passed = self.frame.iloc[~mask].copy(deep=False)
        for name, values in fields.items():
            passed[name] = values
        return passed, rejected


class PolarsFrame:
    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.names: list[str] = frame.columns

    def documents(self, column: str) -> object:
        polars, cells = sys.modules["polars"], self.frame.get_column(column)
        # Polars exports objects as their addresses, and the type Null in a form that arrow-rs refuses.
        if cells.dtype == polars.Object:
            raise TypeError(f"the column {column!r} must hold strings or binary, not objects")
        return (cells.cast(polars.String) if cells.dtype == polars.Null else cells).to_frame()

    def split(self, marks: Any, kept: list[int], added: list[str]) -> tuple[Any, Any]:
        table = sys.modules["polars"].DataFrame(marks)
        mask = table["rejected"]
        reasons = [
            table[reason].filter(mask).alias(name) for name, reason in zip(added, REASONS, strict=True)
        ]
        passed = self.frame.hstack([table["+" + name].alias(name) for name in marks.fields()])
        return passed.filter(~mask), self.frame[:, kept].filter(mask).hstack(reasons)


def wrap(table: object) -> ArrowTable | PandasFrame | PolarsFrame:
    for library, wrapper in (("pandas", PandasFrame), ("polars", PolarsFrame)):
        if library in sys.modules and isinstance(table, sys.modules[library].DataFrame):
            return wrapper(table)
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(
            "expected a pyarrow, pandas or Polars table, or another Arrow stream, not " + type(table).__name__
        )
    return ArrowTable(table)


def _pyarrow() -> ModuleType:
    try:
        import pyarrow
    except ImportError as error:
        raise ImportError("splitting this table needs pyarrow: pip install pyarrow") from error
    return pyarrow  # type: ignore[no-any-return]
