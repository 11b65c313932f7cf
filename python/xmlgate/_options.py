"""The keyword arguments by name, for type checkers and editors. A test compares them with the flags."""

import datetime
import os
from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias, TypedDict

FilePath: TypeAlias = str | os.PathLike[str]
FilePaths: TypeAlias = FilePath | Iterable[FilePath] | None
Texts: TypeAlias = str | Iterable[str] | None
Level: TypeAlias = Literal["trace", "info", "warning", "reject", "fatal"] | None
IfExists: TypeAlias = Literal["fail", "overwrite", "append"] | None


class ValidatorOptions(TypedDict, total=False):
    follow_hints: bool | None
    schema_dir: FilePath | None
    catalog: FilePaths
    root: str | None
    schema_optional: bool | None
    well_formed_only: bool | None
    allow: FilePaths
    level: Literal["default", "strict"] | None
    xsd_version: Literal["auto", "1.0", "1.1"] | None
    schematron: FilePaths
    phase: str | None
    now: datetime.datetime | str | None
    informational_reports: bool | None
    engine: Literal["native", "libxml"] | None
    grammar_cache: int | None
    max_messages: int | None

    max_archive_depth: int | None
    max_archive_expansion: int | None
    max_attributes: int | None
    max_depth: int | None
    max_entity_expansion: int | None
    max_hints: int | None
    max_model_size: int | None
    max_name_size: int | None
    max_pattern_size: int | None
    max_record_size: int | None
    max_rule_depth: int | None
    max_rule_steps: int | None
    max_schema_depth: int | None
    max_tag_size: int | None
    max_tree_size: int | None
    max_value_size: int | None

    on_fatal: Level
    on_error: Level
    on_warning: Level
    on_info: Level

    reject_columns: Texts
    count_column: str | None
    message_column: str | None
    fields_column: str | None
    codes_column: str | None


class FieldOptions(TypedDict, total=False):
    field: Mapping[str, str] | Texts
    typed: bool | None
    all_fields: bool | None
    column_type: Texts
    time_zone: str | None
    max_columns: int | None


class LogOptions(TypedDict, total=False):
    log: FilePath | None
    log_rejects: bool | None
    trace: bool | None
    handler: FilePath | None
    disable_job_handler: bool | None
    disable_project_handler: bool | None
    max_warnings: int | None


class SplitOptions(FieldOptions, LogOptions, total=False):
    threads: int | None
    max_rejects: int | None
    max_reject_percent: float | str | None
    min_rows: int | None


class RunOptions(LogOptions, total=False):
    param: Mapping[str, object] | Texts
    paramfile: FilePath | None
    if_exists: IfExists
    threads: int | None
    max_rows: int | None


class ReadOptions(ValidatorOptions, SplitOptions, total=False):
    schema: FilePaths
    record: str | None
    fill_defaults: bool | None
    output_columns: Texts
    rejects: FilePath | None
    if_exists: IfExists
    max_rows: int | None
    config: FilePath | None
    partition_by: str | None

    pattern: Texts
    column: str | None
    path_column: str | None
    delimiter: str | None
    escape: str | None
    encoding: str | None
    input_format: str | None
    payload: str | None
    base64: bool | None
    joined: bool | None
