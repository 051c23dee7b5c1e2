"""Parquet files, read a batch at a time. A row's line is its number, from 1."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from studies.errors import InputError
from studies.tables import limits
from studies.tables.cells import cell_text
from studies.tables.grid import unique_names
from studies.tables.source import check_size
from studies.tables.table import Record, Table


def read_parquet(stream: IO[bytes], *, file: str) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    unreadable = (pa.ArrowException, OSError, ValueError, OverflowError)
    damaged = InputError("this Parquet file is damaged or cut short.", file=file)
    try:
        parquet = pq.ParquetFile(stream)
        names = [name for name in parquet.schema_arrow.names if not name.startswith("__index_level_")]
        index = _named_range(parquet.schema_arrow, parquet.metadata.num_rows)
        size = sum(parquet.metadata.row_group(n).total_byte_size for n in range(parquet.num_row_groups))
    except unreadable:
        raise damaged from None
    check_size(size, limits.MAX_BYTES, file)

    def records() -> Iterator[Record]:
        line = 0
        try:
            for batch in parquet.iter_batches(batch_size=1000, columns=names, use_threads=False):
                # A 32-bit 4.1 would otherwise read as 4.099999904632568.
                columns = [c.cast("string").cast("double") if c.type == pa.float32() else c for c in batch.columns]
                for values in zip(*(column.to_pylist() for column in columns), strict=True):
                    cells = [*map(cell_text, values), *(str(numbers[line]) for numbers in index.values())]
                    line += 1
                    if any("\0" in cell for cell in cells):
                        raise InputError("this is not text: it holds a NUL character.", file=file, line=line)
                    if any(map(str.strip, cells)):
                        yield line, cells
        except unreadable:
            raise damaged from None

    headers = [name.strip() for name in (*names, *index)]
    return Table(file, "parquet", unique_names(headers, file), headers, records)


def _named_range(schema: Any, rows: int) -> dict[str, range]:
    """pandas stores an index such as the ids 1 to 100 as a note, and not as a column."""
    with suppress(KeyError, TypeError, ValueError, RecursionError, OverflowError):
        [index] = schema.pandas_metadata["index_columns"]
        name, numbers = index["name"], range(index["start"], index["stop"], index["step"])
        if isinstance(name, str) and name.isprintable() and name not in schema.names and len(numbers) == rows:
            return {name: numbers}
    return {}
