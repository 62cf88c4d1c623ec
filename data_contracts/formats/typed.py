"""Parquet files and DataFrames, whose columns have types of their own."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.bounds import within
from evenhand.data.errors import InputError

from .sheet import Request, Sheet, cells
from .unpacking import refuse_beyond, room


def _as_text(values: Any) -> Any:
    """Whole numbers have no ".0" and no exponent, so that ids match those of a CSV."""
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.int64())
    return values.cast(pa.string()).fill_null("")


def parquet(request: Request) -> Sheet:
    """A field of a struct is named by its path, as in JSON."""
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(request.path)
    about, schema = file.metadata, file.schema
    within("rows", about.num_rows, str(request.path))
    names = [schema.column(at).path for at in range(about.num_columns)]
    most, used = room(request, about.num_rows), 0

    def column(index: int) -> Any:
        nonlocal used
        groups = map(about.row_group, range(about.num_row_groups))
        stored = [group.column(index).total_uncompressed_size for group in groups]
        refuse_beyond(request, used + sum(stored), most)
        # One stored value can stand for many cells, so a small file is read a little at a time.
        rows = max(most // max([*stored, 1]), request.path.stat().st_size // 1000, 1)
        chunks = []
        for batch in file.iter_batches(min(rows, 1 << 20), columns=[names[index]]):
            values = batch[0]
            while pa.types.is_struct(values.type):
                (values,) = values.flatten()
            if pa.types.is_dictionary(values.type):
                lengths = pc.binary_length(_as_text(values.dictionary)).take(values.indices)
                refuse_beyond(request, used + (pc.sum(lengths).as_py() or 0), most)
            chunks.append(_as_text(values))
            refuse_beyond(request, used := used + chunks[-1].nbytes, most)
        return pa.chunked_array(chunks, pa.string())

    return request.answer(names, column, 1, lambda at: "String" in str(schema.column(at)))


def _series(column: Any) -> Any:
    if column.dtype.kind in "iuf":
        return pa.chunked_array([_as_text(pa.array(column, from_pandas=True))])
    codes, values = column.factorize()
    return cells([*values.tolist(), None]).take(np.where(codes < 0, len(values), codes))


def data_frame(request: Request, frame: Any) -> Sheet:
    """Its rows are numbered from 2, as they would be in a file with a header."""
    if frame.columns.nlevels > 1:
        raise InputError(f"{request.path} has several rows of column names. Flatten them to one.")
    within("rows", len(frame), str(request.path))
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame

    def column(index: int) -> Any:
        try:
            return _series(frame.iloc[:, index])
        except (TypeError, ValueError, pa.ArrowException):
            raise InputError(
                f"Column {frame.columns[index]!r} cannot be read. Give it one number or one text "
                "in each cell."
            ) from None

    def is_text(index: int) -> bool:
        return {type(cell) for cell in frame.iloc[:1000, index].dropna()} == {str}

    return request.answer(list(frame.columns), column, 2, is_text)
