"""The formats, errors and merged cells of the sheets of an Excel 97-2003 workbook."""

import io

import polars as pl
import xlrd

from biocalor.tables.workbook.shown import CELLS, Shown, format_kind


def xls_sheets(data: bytes) -> dict[str, Shown]:
    book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    special = [bool(format_kind(code)) for code in codes]
    sheets = {}
    for sheet in book.sheets():
        cells: list[tuple[int, int, float | None, str | None, str | None]] = []
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    cells.append((row, column, None, None, xlrd.error_text_from_code.get(cell.value, "#VALUE!")))
                elif cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE) and special[cell.xf_index]:
                    cells.append((row, column, cell.value, codes[cell.xf_index], None))
        merged = [(row, first, after - 1) for row, _, first, after in sheet.merged_cells]
        sheets[sheet.name] = Shown(pl.DataFrame(cells, CELLS, orient="row"), merged)
    return sheets
