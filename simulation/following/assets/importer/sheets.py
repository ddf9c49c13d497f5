"""Finds a spreadsheet among photos, and reads its cells from a workbook or a text file."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import chardet
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ocelot_data.errors import InputError

MAX_BYTES = 20_000_000
WESTERN = "cp1252"
"""The encoding of Excel's plain "CSV" in western Europe and the Americas."""
# A short sheet has too little text to tell one code page from another, so only this one is offered.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", WESTERN)
_FILE_HEADINGS = {"file", "filename", "file name", "file path", "photo", "image", "picture", "path"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SHEETS = (*_WORKBOOKS, ".csv", ".tsv", ".numbers")

Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Table:
    place: str
    """The file, and the worksheet if it has any, for messages."""
    headings: list[str]
    file_column: int
    rows: Rows
    """The rows under the headings, each with its number."""
    encoding: str | None = None
    """The encoding, if it is a text file."""


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def plain_heading(heading: str) -> str:
    """Convert a heading such as `has_hat`, `hasHat` or `Hat?` to lower-case words."""
    words = heading.strip()
    if " " not in words:
        words = re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", words)
    return tidy(words.replace("_", " ")).removesuffix("?").strip()


def _file_column(cells: list[str]) -> int | None:
    """Return the file column's index if these cells are a heading row. A lone "Photo" is only a title."""
    headings = [plain_heading(cell) for cell in cells]
    if sum(map(bool, headings)) < 2:
        return None
    return next((n for n, heading in enumerate(headings) if heading in _FILE_HEADINGS), None)


def _bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB; split it")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: Path) -> tuple[str, str]:
    """A text file's content and encoding."""
    data = _bytes(path)
    found = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS, compat_names=False)
    encoding = found["encoding"] or "utf-8"
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        raise InputError(
            f'{path} is not text in UTF-8, UTF-16 or Windows-1252; save it as .xlsx or "CSV UTF-8"'
        ) from error


def _text_rows(path: Path, lines: list[str], separator: str, above: int) -> Rows:
    reader = csv.reader(lines[above:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [(above + reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        raise InputError(
            f"{path}, line {above + reader.line_num}: {error}; check its quotation marks"
        ) from error


def _text_tables(path: Path) -> Iterator[Table]:
    """Yield a text file's table, if it has one. The separator is detected from the heading row."""
    text, encoding = read_text(path)
    lines = list(io.StringIO(text, newline=None))
    for number, line in enumerate(lines, 1):
        for separator in ",;\t|":
            start = line[: csv.field_size_limit()]
            headings = next(csv.reader([start], delimiter=separator, skipinitialspace=True))
            if (column := _file_column(headings)) is not None:
                yield Table(str(path), headings, column, _text_rows(path, lines, separator, number), encoding)
                return


def _cells(worksheet: CalamineSheet) -> list[list[str]]:
    rows = [
        [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
        for row in worksheet.to_python(skip_empty_area=False)
    ]
    # A cell merged down several rows, such as a person's name, is stored only in the first.
    for (top, left), (bottom, _) in worksheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _workbook_tables(path: Path) -> Iterator[Table]:
    """A table for each visible worksheet that has a heading row."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(_bytes(path)))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        worksheets = {name: _cells(book.get_sheet_by_name(name, load_merged_cells=True)) for name in names}
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}); save it again as .xlsx") from error
    for name, cells in worksheets.items():
        rows = list(enumerate(cells, 1))
        for line, headings in rows:
            if (column := _file_column(headings)) is not None:
                yield Table(f'{path}, worksheet "{name}"', headings, column, rows[line:])
                break


def read_tables(path: Path) -> list[Table]:
    tables = list(_workbook_tables(path) if path.suffix.lower() in _WORKBOOKS else _text_tables(path))
    if not tables:
        raise InputError(
            f'{path} has no heading row; it needs a column headed "file" and one for each attribute'
        )
    return tables


def is_sheet(path: Path) -> bool:
    """Excel saves "Unicode Text" as .txt, so a .txt file counts as a sheet if it has a heading row."""
    if path.suffix.lower() == ".txt" and path.is_file():
        with suppress(InputError):
            return path.name.lower().startswith("attributes.") or bool(read_tables(path))
    return path.suffix.lower() in _SHEETS


def choose_sheet(folder: Path, names: list[str]) -> Path | None:
    """Choose the sheet to read when the user names none.

    Raises if that is ambiguous: splits are fixed at the first import, so a sheet must not be skipped
    silently.
    """
    if len(names) > 1:
        raise InputError(
            f"{folder} holds {len(names)} sheets, such as {names[0]} and {names[1]}; "
            "name the one to read with --attributes"
        )
    if names and not names[0].lower().startswith("attributes."):
        raise InputError(
            f"{folder / names[0]} is a sheet among the photos; "
            "name it with --attributes to have it read, or move it away"
        )
    return folder / names[0] if names else None
