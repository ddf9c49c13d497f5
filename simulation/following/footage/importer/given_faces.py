"""`faces.json`: the boxes that come with a folder of pictures."""

import json
import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError

from ocelot.simulation.following.footage.library import Box
from ocelot_data.errors import InputError

FILE_NAME = "faces.json"
_FORM = 'write it as [{"file": "a.jpg", "faces": [[x0, y0, x1, y1], ...]}, ...]'


class _Labelled(BaseModel):
    file: str
    faces: tuple[tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat], ...]


def key(path: Path) -> str:
    """Normalise a path for comparison. macOS stores file names with decomposed accents."""
    return unicodedata.normalize("NFC", os.path.abspath(path))  # noqa: PTH100


def _read(path: Path) -> list[_Labelled]:
    try:
        return TypeAdapter(list[_Labelled]).validate_python(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        entry, *within = fault["loc"] or (None,)
        where = f"entry {entry + 1}" if isinstance(entry, int) else "the whole file"
        where += f", `{within[0]}`" if within else ""
        raise InputError(f"{path}, {where}: {fault['msg']}; {_FORM}") from error
    except ValueError as error:
        raise InputError(f"{path} is not JSON in UTF-8 ({error}); {_FORM}") from error


def read_given_faces(files: Iterable[Path]) -> dict[str, tuple[Box, ...]]:
    """Return the boxes of each picture, by the `key` of its path."""
    given: dict[str, tuple[Box, ...]] = {}
    for path in files:
        for entry in _read(path):
            if any(x1 <= x0 or y1 <= y0 for x0, y0, x1, y1 in entry.faces):
                raise InputError(
                    f"{path}: a box of {entry.file} ends before it begins; "
                    "give x0, y0, x1, y1, not a width and a height"
                )
            picture = key(path.parent / entry.file.strip().replace("\\", "/"))
            if given.setdefault(picture, entry.faces) != entry.faces:
                raise InputError(f"{path} lists {entry.file} twice; put all its faces in one entry")
    return given
