"""The one place that reads users' tables, as people really save them, and writes ours."""

from idealview.io.tables.joined import read_tables, table_files
from idealview.io.tables.numbers import read_numbers
from idealview.io.tables.reading import Table, parse_table, read_table
from idealview.io.tables.writing import write_table, write_tables

__all__ = [
    "Table",
    "parse_table",
    "read_numbers",
    "read_table",
    "read_tables",
    "table_files",
    "write_table",
    "write_tables",
]
