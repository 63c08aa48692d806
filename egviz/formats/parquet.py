"""Parquet files."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet

from egviz.data.sheet import Sheet, check_size, sheet_of_frame, tidy
from egviz.errors import EgvizError

MAX_UNPACKED_BYTES = 2_000_000_000


def parse_parquet(content: bytes) -> Sheet:
    try:
        file = pyarrow.parquet.ParquetFile(pa.py_buffer(content))
        about, schema = file.metadata, file.schema_arrow
        groups = [about.row_group(k) for k in range(about.num_row_groups)]
        check_size(max(about.num_rows, sum(group.num_rows for group in groups)), about.num_columns)
        if sum(group.total_byte_size for group in groups) > MAX_UNPACKED_BYTES:
            raise EgvizError(
                f"The file unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6:,} MB."
            )
        flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
        # Text stays coded: spelt out for every row, it could be thousands of times the size of the file.
        coded = pyarrow.parquet.ParquetFile(pa.py_buffer(content), read_dictionary=flat)
        frame = coded.read(columns=flat).to_pandas()
    except EgvizError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError, IndexError, SyntaxError):
        raise EgvizError("The file is not a Parquet table that egviz can open. It may be damaged.") from None
    sheet = sheet_of_frame(frame)
    factors = {tidy(field.name) for field in schema if pa.types.is_dictionary(field.type)}
    nested = [field.name for field in schema if pa.types.is_nested(field.type)]
    return replace(
        sheet,
        declared={name: levels for name, levels in sheet.declared.items() if name in factors},
        notes=tuple(f"Skipped {name}, whose cells hold lists or records." for name in nested),
    )
