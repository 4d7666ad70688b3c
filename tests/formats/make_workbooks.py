"""Writes one table into fixtures/ with openpyxl and XlsxWriter, in each way that they have."""

import datetime
from pathlib import Path

import openpyxl
import xlsxwriter

FOLDER = Path(__file__).parent / "fixtures"
HEADER = ["size", "town", "day", "clock", "paid", "y"]
ROWS = [[1.234, 'Köln "A" & B', datetime.datetime(2024, 2, 29), datetime.time(14, 30), True, 1],
        [None, "Ulm\tNord", datetime.datetime(1969, 12, 31, 18), datetime.time(0, 15), False, 2],
        [-2e-7, "Ulm\tNord", datetime.datetime(2000, 1, 1, 6), datetime.time(23), True, 3]]


def with_openpyxl():
    book = openpyxl.Workbook()
    for row in [HEADER, *ROWS]:
        book.active.append(row)
    book.save(FOLDER / "openpyxl.xlsx")


def with_xlsxwriter(name, **options):
    """Below a title and beside an empty column, after a sheet of notes and a hidden one."""
    with xlsxwriter.Workbook(FOLDER / name, options) as book:
        book.add_worksheet("Notes").write_column(0, 0, ["Sales", "by town"])
        old = book.add_worksheet("Old")
        for number, row in enumerate([["x", "y"], [7, 8], [9, 10]]):
            old.write_row(number, 0, row)
        old.hide()
        sheet = book.add_worksheet("R&D")
        shown = {0: '0.0 "days"', 2: "[$-407]d/m/yy;@", 3: "h:mm AM/PM"}
        sheet.write(0, 1, "Sales")
        sheet.write_row(2, 1, HEADER)
        for number, row in enumerate(ROWS):
            for column, value in enumerate(row):
                sheet.write(3 + number, 1 + column, value,
                            book.add_format({"num_format": shown.get(column, "General")}))
        sheet.write_formula(5, 6, "=1+2", None, 3)


if __name__ == "__main__":
    with_openpyxl()
    with_xlsxwriter("shared_texts.xlsx")
    with_xlsxwriter("inline_texts_1904.xlsx", constant_memory=True, date_1904=True)
