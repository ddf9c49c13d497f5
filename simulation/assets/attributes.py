"""The spreadsheet that says what is true and false of each photo."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ocelot_data.errors import InputError

MAX_BYTES = 20_000_000
MAX_ATTRIBUTE_LENGTH = 100
_FILE_HEADINGS = {"file", "filename", "file name", "file_name", "photo", "image", "path"}
_IGNORED_HEADINGS = {"notes", "note", "comment", "comments", "remarks", "description"}
_HEADWEAR = re.compile(r"(\bhat|cap|helmet|beanie|beret|fedora|turban|crown|hood|scarf)\b")
_ANSWERS = (
    dict.fromkeys(("yes", "y", "true", "1", "1.0", "x"), True)
    | dict.fromkeys(("no", "n", "false", "0", "0.0"), False)
    | dict.fromkeys(("", "?", "unknown", "n/a"), None)
)


@dataclass
class Facts:
    """What the sheet says of one photo."""

    attributes: dict[str, bool | None] = field(default_factory=dict)
    """None is unknown."""
    person: str = ""

    @property
    def hat(self) -> bool:
        """Whether something is said to be worn on the head."""
        return any(has and _HEADWEAR.search(key) for key, has in self.attributes.items())

    def learn(self, attributes: Iterable[tuple[str, bool | None]], person: str, where: str) -> None:
        for key, value in attributes:
            known = self.attributes.get(key)
            if None not in (known, value) and known != value:
                raise InputError(f'{where}: "{key}" is both yes and no for the same photo; correct one')
            self.attributes[key] = known if value is None else value
        self.person = self.person or person


@dataclass(frozen=True)
class Sheet:
    facts: dict[str, Facts]
    """By the photo's name, as it was given to `read_sheet`."""
    unmatched: list[str]
    """The names in rows that fit no photo."""


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def _rows(path: Path, text: io.StringIO, separator: str, above: int) -> list[tuple[int, list[str]]]:
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [(above + reader.line_num, [_tidy(cell) for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(
            f"{path}, line {above + reader.line_num}: {error}; check its quotation marks"
        ) from error


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The headings and the numbered rows under them. The heading row settles the separator."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB; split it")
        text = io.StringIO(path.read_text(encoding="utf-8-sig"))
        for line, content in enumerate(text, 1):
            for separator in ",;\t":
                cells = next(csv.reader([content], delimiter=separator, skipinitialspace=True))
                headings = [_tidy(cell).removesuffix("?").strip() for cell in cells]
                if _FILE_HEADINGS.intersection(headings) and sum(map(bool, headings)) > 1:
                    return headings, _rows(path, text, separator, line)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f'{path} is not CSV in UTF-8 ({error}); save it as "CSV UTF-8"') from error
    raise InputError(f'{path} has no heading row; it needs a column headed "file" and one for each attribute')


def _claims(heading: str, cell: str, where: str) -> Iterable[tuple[str, bool | None]]:
    if heading in ("attributes", "attribute"):
        for phrase in filter(None, map(str.strip, re.split("[,;|]", cell))):
            key = re.sub("^(no|not) ", "", phrase)
            yield _checked(key, where), key == phrase
    elif cell not in _ANSWERS:
        raise InputError(
            f'{where}: "{cell[:40]}" under "{heading[:40]}" is not yes, no or empty; '
            'correct it, or head the column "notes" to have it ignored'
        )
    else:
        yield _checked(heading, where), _ANSWERS[cell]


def _checked(key: str, where: str) -> str:
    if len(key) > MAX_ATTRIBUTE_LENGTH or not key.isprintable():
        raise InputError(
            f"{where}: an attribute is at most {MAX_ATTRIBUTE_LENGTH} printable characters; reword it"
        )
    return key


def _spellings(photos: Iterable[str]) -> dict[str, list[str]]:
    """A photo may be named with or without its ending, and with any number of its folders."""
    found = defaultdict(list)
    for photo in photos:
        path = PurePosixPath(_tidy(photo))
        for parts in {path.parts, (*path.parent.parts, path.stem)}:
            for start in range(len(parts)):
                found["/".join(parts[start:])].append(photo)
    return found


def read_sheet(path: Path, folder: Path, photos: Iterable[str]) -> Sheet:
    """`photos` are paths below `folder`, with forward slashes."""
    headings, rows = _table(path)
    file_column = next(n for n, heading in enumerate(headings) if heading in _FILE_HEADINGS)
    spellings = _spellings(photos)
    facts: dict[str, Facts] = defaultdict(Facts)
    unmatched = []
    for line, cells in rows:
        where = f"{path}, line {line}"
        cells += [""] * (len(headings) - len(cells))
        if not any(cells) or cells[file_column] == headings[file_column]:
            continue
        if any(cell and not any(headings[n : n + 1]) for n, cell in enumerate(cells)):
            raise InputError(f"{where} has a value in a column with no heading; add one, or remove the value")
        name = PurePosixPath(cells[file_column].replace("\\", "/")).as_posix()
        below = name if name in spellings else f"/{name}".rpartition(f"/{_tidy(folder.resolve().name)}/")[2]
        matches = spellings.get(below, [])
        matches = [photo for photo in matches if _tidy(photo) == below] or matches
        if len(matches) > 1:
            raise InputError(f'{where}: "{name}" could be {matches[0]} or {matches[1]}; give its whole name')
        if not matches:
            unmatched.append(cells[file_column] or f"(line {line})")
            continue
        for column, (heading, cell) in enumerate(zip(headings, cells, strict=False)):
            if heading == "person":
                facts[matches[0]].learn((), cell, where)
            elif heading and column != file_column and heading not in _IGNORED_HEADINGS:
                facts[matches[0]].learn(_claims(heading, cell, where), "", where)
    if not facts:
        raise InputError(
            f'no row of {path} names a photo in {folder}; check its "{headings[file_column]}" column'
        )
    return Sheet(dict(facts), unmatched)
