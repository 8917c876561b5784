"""The sheets of an Excel or OpenDocument workbook."""

from pathlib import Path
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineSheet, CalamineWorkbook, CellError

from idealview import limits
from idealview.errors import InputError
from idealview.io.tables.rows import Row, cell_text, check_size


def read_workbook(path: Path, max_bytes: int, max_rows: int) -> dict[str, list[Row]]:
    """Each sheet's rows that hold anything."""
    kind, sheets = path.suffix.lower()[1:], {}
    row_count = cell_count = 0  # empty ones too, which take no room in the file
    try:
        if is_zipfile(path):
            with ZipFile(path) as archive:
                unpacked = sum(part.file_size for part in archive.infolist())
            limits.check(unpacked, max_bytes, "bytes unpacked", "Save the sheet as CSV.")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=kind != "ods")
                height, width = (index + 1 for index in sheet.end or (-1, -1))
                row_count, cell_count = row_count + height, cell_count + height * width
                check_size(row_count, cell_count, max_rows)
                sheets[name] = _rows(sheet, has_merges=kind != "ods")
    except (InputError, PermissionError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in the reader's Rust is no Exception
        raise InputError(
            f"this is not an {kind} workbook that can be read ({error}). Save it again as one, "
            f"and delete any stray cell that takes it past the limit of {max_rows:,} rows or past "
            f"the limit of {limits.TABLE_CELLS:,} cells."
        ) from None
    return sheets


def _rows(sheet: CalamineSheet, *, has_merges: bool) -> list[Row]:
    """A cell that is merged down several rows belongs to each of them."""
    grid = [
        [value.value if isinstance(value, CellError) else cell_text(value) for value in values]
        for values in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for (first, column), (last, _) in sheet.merged_cell_ranges if has_merges else []:
        for cells in grid[first + 1 : last + 1]:
            if column < len(cells) and any(cells):
                cells[column] = grid[first][column]
    return [Row(number, cells) for number, cells in enumerate(grid, start=1) if any(cells)]
