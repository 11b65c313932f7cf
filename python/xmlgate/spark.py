"""Validation of a Spark DataFrame, batch or streaming, on its executors."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import BinaryType, LongType, StringType, StructField, StructType

from ._tables import REASONS, check_free, check_present
from ._validator import Validator

__all__ = ["split", "validate"]

_MARKS = ["verdict", *REASONS]
# Keys of the added columns' metadata, by which `split` finds them whatever they are called.
_ROLE = "xmlgate"
_PICKED = "xmlgate.reject-columns"


def validate(
    df: DataFrame, column: str, validator: Validator, *, verdict_column: str = "verdict", threads: int = 1
) -> DataFrame:
    """`df` with the verdict and the four reject columns added. Those four are null in a row that passes.

    `column` holds the documents, as strings or binary. A message of level fatal fails the job.
    `threads` is for each task.
    """
    added, picked = validator._native.reject_columns()
    names = [*df.columns, verdict_column, *added]
    check_present(df.columns, [column, *picked])
    # Spark does not tell names apart by their case.
    folded = [name.lower() for name in names]
    check_free(folded[: -len(_MARKS)], folded[-len(_MARKS) :], _MARKS)
    if not isinstance(kind := df.schema[column].dataType, StringType | BinaryType):
        raise TypeError(f"the column {column!r} must be a string or binary, not {kind.simpleString()}")
    place = df.columns.index(column)
    fields = [
        StructField(verdict_column, StringType(), metadata={_ROLE: "verdict"}),
        StructField(added[0], LongType(), metadata={_ROLE: REASONS[0], _PICKED: picked}),
        *(
            StructField(name, StringType(), metadata={_ROLE: reason})
            for name, reason in zip(added[1:], REASONS[1:], strict=True)
        ),
    ]
    options: dict[str, object] = {"threads": threads, "disable_project_handler": True}

    def judge(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        task = TaskContext.get()
        piece = f"partition {task.partitionId()}" if task else "a partition"
        for batch in batches:
            marks = pa.table(validator._mark(pa.table({column: batch.column(place)}), piece, options))
            columns = [*batch.columns, *marks.select(_MARKS).columns]
            yield from pa.table(columns, names=names).to_batches()

    # `mapInArrow` takes a dot in the name of an input column for the way into a struct.
    numbered = df.toDF(*(f"_{at}" for at in range(len(df.columns))))
    return numbered.mapInArrow(judge, StructType([*df.schema.fields, *fields]))


def split(df: DataFrame) -> tuple[DataFrame, DataFrame]:
    """The passed and the rejected rows of what `validate` returned. The passed ones lose the added columns.

    Spark validates once for each of the two, unless `df` is persisted.
    """
    counts = [field for field in df.schema if field.metadata.get(_ROLE) == REASONS[0]]
    if not counts:
        raise ValueError("the DataFrame has no reject columns; pass it through xmlgate.spark.validate first")
    added = [field.name for field in df.schema if _ROLE in field.metadata]
    is_rejected = functions.coalesce(*(_named(field.name) for field in counts)).isNotNull()
    picked = counts[-1].metadata.get(_PICKED)
    left_out = [name for name in df.columns if picked and name not in picked and name not in added]
    return df.filter(~is_rejected).drop(*added), df.filter(is_rejected).drop(*left_out)


def _named(name: str) -> Column:
    return functions.col("`" + name.replace("`", "``") + "`")
