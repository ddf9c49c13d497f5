"""A text file with an episode on each line, as the viewer saves it or a person types it.

ep_000012 sha256:3fa9c1d2e4b5   # the checksum ties the name to one dataset's file
17
"""

import re
import reprlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import chardet

from ocelot_data.atomic import write_text
from ocelot_data.dataset.entry import stem
from ocelot_data.errors import InputError

_MAX_BYTES = 100_000_000
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_HEADINGS = ("episode", "episodes")
_WORD = re.compile(r"""[^\s,;"']+""")
_LINE = re.compile(
    r"(?:(?:\S*[/\\])?ep_)?(?P<number>[0-9]{1,9})(?:\.h5)?(?: sha256:(?P<checksum>[0-9a-f]{6,64}))?"
)


class EpisodeList:
    def __init__(self, path: Path, checksums: Mapping[str, str]) -> None:
        """`checksums` maps each episode of the dataset to its SHA-256."""
        self.path, self._checksums = path, checksums

    def read(self) -> set[str]:
        return {name for _, name in self._lines() if name}

    def change(self, episodes: Collection[str], listed: bool) -> set[str]:
        """Add or remove episodes, and return all that are then listed. Other lines stay as they are."""
        lines = list(self._lines()) if self.path.exists() else []
        if listed:
            added = sorted(set(episodes).difference(name for _, name in lines))
            lines += [(f"{name} sha256:{self._checksums[name][:12]}", name) for name in added]
        else:
            lines = [(line, name) for line, name in lines if name not in episodes]
        write_text(self.path.resolve(), "".join(f"{line}\n" for line, _ in lines))
        return {name for _, name in lines if name}

    def _lines(self) -> Iterator[tuple[str, str | None]]:
        """Yield each line with the episode that it names, or None."""
        for number, line in enumerate(self._text().splitlines(), 1):
            try:
                yield line, self._name(line.partition("#")[0])
            except InputError as error:
                raise InputError(f"{self.path}, line {number}: {error}") from None

    def _text(self) -> str:
        try:
            with self.path.open("rb") as file:
                data = file.read(_MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read the list {self.path}: {error.strerror}") from error
        if len(data) > _MAX_BYTES:
            raise InputError(f"{self.path} is over {_MAX_BYTES:,} bytes; give a list of episodes")
        found = chardet.detect(data, include_encodings=_ENCODINGS, compat_names=False)
        return data.decode(found["encoding"] or "utf-8", "replace")

    def _name(self, line: str) -> str | None:
        words = " ".join(_WORD.findall(line.lower()))
        if words in _HEADINGS or not words:
            return None
        if not (found := _LINE.fullmatch(words)):
            raise InputError(
                f"{reprlib.repr(line.strip())} is not one episode; "
                "write 12 or ep_000012 on each line, and # before a remark"
            )
        if (name := stem(int(found["number"]))) not in self._checksums:
            raise InputError(f"the dataset has no {name}; mend the line, or name another list")
        if not self._checksums[name].startswith(found["checksum"] or ""):
            raise InputError(
                f"{name} has another checksum than when it was marked, so the list is for another "
                "dataset or version; name another list"
            )
        return name
