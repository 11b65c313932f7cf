"""Validation of a Spark DataFrame, batch or streaming, on its executors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import pyarrow as pa
from pyarrow import compute
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import BinaryType, LongType, StringType, StructField, StructType

from ._options import FieldOptions
from ._tables import REASONS, check_fields, check_free, check_present
from ._validator import Validator

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["split", "validate"]

_MARKS = ["verdict", *REASONS]
# Keys of the added columns' metadata, by which `split` finds them whatever they are called.
_ROLE = "xmlgate"
_PICKED = "xmlgate.reject-columns"
_IS_FIELD = "xmlgate.field"


def validate(
    df: DataFrame,
    column: str,
    validator: Validator,
    *,
    verdict_column: str = "verdict",
    threads: int = 1,
    record: str | None = None,
    **field_options: Unpack[FieldOptions],
) -> DataFrame:
    """`df` with the verdict and the four reject columns added. Those four are null in a row that passes.

    `column` holds the documents, as strings or binary. A message of level fatal fails the job.
    `threads` is for each task. `field`, `typed` and `all_fields` add columns, which are null in a reject.
    With `record`, each such element becomes a row, with its own XML in `column` and its number in `record`.
    """
    added, picked = validator._native.reject_columns()
    options = {**field_options, "record": record, "threads": threads, "disable_project_handler": True}
    blank = validator._mark(pa.table({column: pa.array([], pa.string())}), None, options)
    made, blank_types = blank.fields(), pa.table(blank).schema
    names = [*df.columns, *made, verdict_column, *added]
    check_present(df.columns, [column, *picked])
    # Spark does not tell names apart by their case.
    folded = [name.lower() for name in names]
    check_fields(folded[: len(df.columns)], [name.lower() for name in made])
    check_free(folded[: -len(_MARKS)], folded[-len(_MARKS) :], _MARKS)
    if not isinstance(kind := df.schema[column].dataType, StringType | BinaryType):
        raise TypeError(f"the column {column!r} must be a string or binary, not {kind.simpleString()}")
    place = df.columns.index(column)
    fields = [
        *df.schema.fields,
        *(
            StructField(
                name,
                from_arrow_type(blank_types.field("+" + name).type),
                metadata={_IS_FIELD: at > 0 or record is None},
            )
            for at, name in enumerate(made)
        ),
        StructField(verdict_column, StringType(), metadata={_ROLE: "verdict"}),
        StructField(added[0], LongType(), metadata={_ROLE: REASONS[0], _PICKED: picked}),
        *(
            StructField(name, StringType(), metadata={_ROLE: reason})
            for name, reason in zip(added[1:], REASONS[1:], strict=True)
        ),
    ]
    # `mapInArrow` takes a dot in a name for the way into a struct, and mixes up columns of one name.
    numbers = [f"_{at}" for at in range(len(names))]

    def judge(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        task = TaskContext.get()
        piece = f"partition {task.partitionId()}" if task else "a partition"
        for batch in batches:
            marks = pa.table(validator._mark(pa.table({column: batch.column(place)}), piece, options))
            own = batch.columns
            if record is not None:
                rows, texts = marks.columns[len(_MARKS) + 1 :][:2]
                rows = compute.subtract(rows.combine_chunks().cast(pa.int64()), 1)
                own = [
                    texts.cast(cells.type) if at == place else cells.take(rows)
                    for at, cells in enumerate(own)
                ]
            columns = [*own, *marks.select(["+" + name for name in made] + _MARKS).columns]
            yield from pa.table(columns, names=numbers).to_batches()

    numbered = [
        StructField(number, it.dataType, it.nullable, it.metadata)
        for number, it in zip(numbers, fields, strict=True)
    ]
    return df.toDF(*numbers[: len(df.columns)]).mapInArrow(judge, StructType(numbered)).toDF(*names)


def split(df: DataFrame) -> tuple[DataFrame, DataFrame]:
    """The passed and the rejected rows of what `validate` returned. The passed ones lose the verdict and the
    reject columns, and the rejected ones the fields.

    Spark validates once for each of the two, unless `df` is persisted.
    """
    counts = [field for field in df.schema if field.metadata.get(_ROLE) == REASONS[0]]
    if not counts:
        raise ValueError("the DataFrame has no reject columns; pass it through xmlgate.spark.validate first")
    added = [field.name for field in df.schema if _ROLE in field.metadata]
    is_rejected = functions.coalesce(*(_named(field.name) for field in counts)).isNotNull()
    picked = counts[-1].metadata.get(_PICKED)
    left_out = [name for name in df.columns if picked and name not in picked and name not in added]
    left_out += [field.name for field in df.schema if field.metadata.get(_IS_FIELD)]
    return df.filter(~is_rejected).drop(*added), df.filter(is_rejected).drop(*left_out)


def _named(name: str) -> Column:
    return functions.col("`" + name.replace("`", "``") + "`")
