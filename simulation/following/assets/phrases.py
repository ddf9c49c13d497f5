"""Turns spreadsheet headings into attributes, and checks that attributes and names make valid commands."""

import re
import unicodedata
from collections.abc import Iterable

from ocelot.robot.commands import COMMAND_BYTES, normalised
from ocelot.simulation.following.language.phrasebook import Phrasebook, built_in
from ocelot_data.errors import InputError

_NAMES = {
    "hat": "hats?",
    "glasses": "(eye ?)?glasses|spectacles",
    "beard": "beards?|bearded",
}
_HAVING = "((is|has|have|having|wears?|wearing|with|in) )*"
_DENIAL = "(?P<denied>(no|not|without) )?"
_VERBS = {"(has|have) ": "with ", "wears? ": "wearing ", "is ": ""}
"""Replacements for a heading's first word, so that it can follow "the person"."""
_ANSWER_HINT = re.compile(r"\?? ?[(\[](y/n|yes/no|true/false|1/0|0/1)[)\]]$")

_UTF8_TAIL = "[" + bytes(range(0x80, 0xC0)).decode("cp1252", "ignore") + "]"
_GARBLED = re.compile(rf"\ufffd|\?\?|\?\w|[ÂÃÄÅÎÏÐÑ]{_UTF8_TAIL}|[à-ï]{_UTF8_TAIL}{{2}}")
"""Signs of corrupted text: replacement characters, or UTF-8 that was decoded as Windows-1252."""
# Signs of another code page decoded as Windows-1252: unusual symbols, or words with few ASCII letters.
_NOT_WESTERN = re.compile(
    r"[^ -~\xa0À-ÏÑ-ÖØ-Üß-ïñ-öø-üœŒ‘’“”«»–—€£°]|\w[–—‘“«»€£]\w|[^ -~]{4}|(?<![!-~])[À-ÿ]{2,}(?![!-~])"  # noqa: RUF001
)


def _check_commands(what: str, text: str, commands: list[str], where: str) -> None:
    if not text.isprintable():
        raise InputError(f"{where}: the {what} {text[:40]!r} has an unprintable character; retype it")
    # A policy is given its command in lower case, which can be longer.
    longest = max((len(command.lower().encode()) for command in commands), default=0)
    if longest > COMMAND_BYTES:
        raise InputError(
            f'{where}: the {what} "{text[:40]}" makes a command of {longest} bytes in UTF-8, '
            f"and a policy takes at most {COMMAND_BYTES}; shorten it by {longest - COMMAND_BYTES} bytes"
        )


def check_attribute(attribute: str, where: str, phrasebook: Phrasebook | None = None) -> None:
    """Raises unless a policy can take every command that names this attribute. `where` starts the message."""
    commands = (phrasebook or built_in()).in_any_split("attribute", attribute)
    _check_commands("attribute", attribute, commands, where)


def check_names(
    names: Iterable[str], where: str, phrasebook: Phrasebook | None = None, attributes: Iterable[str] = ()
) -> None:
    """Raise if a command with one of these names is too long or already has another meaning."""
    phrasebook = phrasebook or built_in()
    taken = {normalised(each) for key in attributes for each in phrasebook.in_any_split("attribute", key)}
    spellings: dict[str, str] = {}
    for name in names:
        # Two spellings of one name would be treated as two different people.
        letters = re.sub(r"[\u0300-\u036f\s.,;:'’_-]", "", unicodedata.normalize("NFKD", name).casefold())  # noqa: RUF001
        if (other := spellings.setdefault(letters, name)) != name:
            raise InputError(
                f'{where}: "{other}" and "{name}" may be one name; spell them alike, or change one'
            )
        commands = phrasebook.in_any_split("named", name)
        _check_commands("name", name, commands, where)
        for command in commands:
            if normalised(command) in taken or phrasebook.meaning(command) or built_in().meaning(command):
                raise InputError(
                    f'{where}: "{command}" already means something else; change the name "{name}"'
                )
        taken.update(map(normalised, commands))


def check_spelling(text: str, guessed_western: bool, where: str) -> None:
    """Raises if `text`, as the sheet has it, was decoded wrongly here or before it was saved."""
    if _GARBLED.search(text) or (guessed_western and _NOT_WESTERN.search(text)):
        raise InputError(
            f"{where}: {text[:40]!r} seems to be in the wrong encoding; "
            'check it, and save the sheet as .xlsx or "CSV UTF-8"'
        )


def meaning(heading: str) -> tuple[str, bool]:
    """The attribute that a lower-case heading names, and whether "yes" under it says that a person has it."""
    phrase = _ANSWER_HINT.sub("", " ".join(heading.replace("_", " ").split()))
    for name, spelling in _NAMES.items():
        pattern = f"{_HAVING}{_DENIAL}{_HAVING}((an?|the) )?({spelling})( on)?".replace(" ", "[ .-]?")
        if found := re.fullmatch(pattern, phrase):
            return name, not found["denied"]
    for verb, replacement in _VERBS.items():
        phrase = re.sub(f"^{verb}", replacement, phrase)
    return phrase, True
