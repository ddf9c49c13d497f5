"""Reads each photo's attributes, name, split and weight from a spreadsheet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ocelot.robot.commands import normalised
from ocelot.simulation.following.assets.importer.sheets import (
    WESTERN,
    Table,
    plain_heading,
    read_tables,
    tidy,
)
from ocelot.simulation.following.assets.phrases import check_attribute, check_names, check_spelling, meaning
from ocelot_data.errors import InputError

_PERSON_HEADINGS = {"person", "person id", "person name"}
_STRANGER = "stranger"
_NO_ENTRY = {"", "?", "-", "–", "—", "unknown", "n/a", "#n/a", "null", "none"}
_SPLITS = (
    dict.fromkeys(("train", "training"), "train")
    | dict.fromkeys(("val", "valid", "validation"), "val")
    | dict.fromkeys(("test", "testing"), "test")
)
_WEIGHTS = 0.01, 100
_LIST_HEADINGS = {"attributes", "attribute"}
_IGNORED_HEADINGS = {"", "notes", "note", "comment", "comments", "remarks", "description"}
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
    details: dict[str, Any] = field(default_factory=dict)
    """The `name`, `split` and `weight`, where the sheet has their columns. None is an empty cell."""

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

    def note(self, details: Iterable[tuple[str, Any]], where: str) -> None:
        for key, value in details:
            known = self.details.get(key)
            if None not in (known, value) and normalised(str(known)) != normalised(str(value)):
                both = " and ".join(f'"{each or _STRANGER}"' for each in (known, value))
                raise InputError(f"{where}: the {key} is both {both}; correct one")
            self.details[key] = value if known is None else known


@dataclass(frozen=True)
class Sheet:
    facts: dict[str, Facts]
    """By the photo's name, as it was given to `read_sheet`."""
    unmatched: list[str]
    """The names in rows that fit no photo."""
    guessed_western: bool = False
    """Whether the file's encoding was guessed to be Windows-1252."""


def _claim(text: str, has: bool | None, table: Table, where: str) -> tuple[str, bool | None]:
    """Return the attribute and its value, for a heading or a listed phrase as the sheet spells it."""
    check_spelling(text, table.encoding == WESTERN, where)
    attribute, affirms = meaning(plain_heading(text))
    check_attribute(attribute, where)
    return attribute, None if has is None else has == affirms


def _claims(table: Table, heading: str, cell: str, where: str) -> Iterator[tuple[str, bool | None]]:
    if plain_heading(heading) in _LIST_HEADINGS:
        for phrase in filter(plain_heading, re.split("[,;|]", cell)):
            affirmed = re.sub(r"(?i)^\s*(no|not)[\s_]+", "", phrase)
            yield _claim(affirmed, affirmed == phrase, table, where)
    elif tidy(cell) in _ANSWERS:
        yield _claim(heading, _ANSWERS[tidy(cell)], table, where)
    else:
        raise InputError(
            f'{where}: "{tidy(cell)[:40]}" under "{tidy(heading)[:40]}" is not yes, no or empty; '
            'correct it, or head the column "notes" to have it ignored'
        )


def _name(cell: str, table: Table, where: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", cell).split())
    check_spelling(name, table.encoding == WESTERN, where)
    if tidy(name) in ("yes", "no", "true", "false") or not any(map(str.isalnum, name)):
        raise InputError(f'{where}: "{name[:40]}" under "name" is not a name; give one, or "{_STRANGER}"')
    check_names([name], where)
    return "" if tidy(name).rstrip("s.") == _STRANGER else name


def _split(cell: str, table: Table, where: str) -> str:
    if tidy(cell) not in _SPLITS:
        raise InputError(f'{where}: "{tidy(cell)[:40]}" under "split" is not train, val, test or empty')
    return _SPLITS[tidy(cell)]


def _weight(cell: str, table: Table, where: str) -> float:
    # Three digits after a comma may be thousands.
    if re.fullmatch(r"\d*\.?\d+(e[+-]?\d+)?|\d+,\d\d?|0,\d+", text := tidy(cell)):
        weight = float(text.replace(",", "."))
        if _WEIGHTS[0] <= weight <= _WEIGHTS[1]:
            return weight
    raise InputError(
        f'{where}: "{text[:40]}" under "weight" is not a number from {_WEIGHTS[0]} to {_WEIGHTS[1]}, '
        "such as 2 or 0.5"
    )


_DETAIL_PARSERS = {"name": _name, "split": _split, "weight": _weight}


def _spellings(photos: Iterable[str]) -> dict[str, list[str]]:
    """Index photos by every way to name them: with or without the extension and the parent folders."""
    found = defaultdict(list)
    for photo in photos:
        path = PurePosixPath(tidy(photo))
        for parts in {path.parts, (*path.parent.parts, path.stem)}:
            for start in range(len(parts)):
                found["/".join(parts[start:])].append(photo)
    return found


def _photo(cell: str, spellings: dict[str, list[str]], folder: Path, beside: Path, where: str) -> str | None:
    """Return the photo under `folder` that a cell names, preferring one in `beside`, the sheet's folder."""
    name = PurePosixPath(tidy(cell).replace("\\", "/")).as_posix()
    below = name if name in spellings else f"/{name}".rpartition(f"/{tidy(folder.name)}/")[2]
    matches = spellings.get(below, [])
    for base in (beside, folder):
        matches = [
            photo for photo in matches if tidy(str(folder / photo)) == tidy(str(base / below))
        ] or matches
    if len(matches) > 1:
        raise InputError(f'{where}: "{name}" could be {matches[0]} or {matches[1]}; give its whole name')
    return matches[0] if matches else None


def _rows(table: Table) -> Iterator[tuple[str, list[str]]]:
    """Yield each row's location and cells, skipping empty rows and repeated headings."""
    headings = [tidy(heading) for heading in table.headings]
    for line, cells in table.rows:
        where = f"{table.place}, line {line}"
        cells = cells + [""] * (len(headings) - len(cells))
        filled = [n for n, cell in enumerate(cells) if cell.strip()]
        if filled and tidy(cells[table.file_column]) != headings[table.file_column]:
            if not all(n < len(headings) and plain_heading(headings[n]) for n in filled):
                raise InputError(
                    f"{where} has a value in a column with no heading; add one, or remove the value"
                )
            yield where, cells


def read_sheet(path: Path, folder: Path, photos: Iterable[str]) -> Sheet:
    """`photos` are paths below `folder`, with forward slashes."""
    tables, spellings = read_tables(path), _spellings(photos)
    root, beside = folder.resolve(), path.parent.resolve()
    facts: dict[str, Facts] = defaultdict(Facts)
    unmatched = []
    for table in tables:
        for where, cells in _rows(table):
            photo = _photo(cells[table.file_column], spellings, root, beside, where)
            if photo is None:
                unmatched.append(tidy(cells[table.file_column]) or f"no file ({where})")
                continue
            for column, (heading, cell) in enumerate(zip(table.headings, cells, strict=False)):
                if (key := plain_heading(heading).removesuffix("s")) in _DETAIL_PARSERS:
                    value = None if tidy(cell) in _NO_ENTRY else _DETAIL_PARSERS[key](cell, table, where)
                    facts[photo].note([(key, value)], where)
                elif plain_heading(heading) in _PERSON_HEADINGS:
                    facts[photo].learn((), tidy(cell), where)
                elif column != table.file_column and plain_heading(heading) not in _IGNORED_HEADINGS:
                    facts[photo].learn(_claims(table, heading, cell, where), "", where)
    if not facts:
        column_name = tidy(tables[0].headings[tables[0].file_column])
        raise InputError(f'no row of {path} names a photo in {folder}; check its "{column_name}" column')
    return Sheet(dict(facts), unmatched, tables[0].encoding == WESTERN)
