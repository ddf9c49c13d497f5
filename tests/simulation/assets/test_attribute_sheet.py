from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from ocelot.flows.cli.assets import app
from ocelot.robot.commands import encode_command
from ocelot.robot.errors import RobotError
from ocelot.simulation.following.assets.importer.attributes import read_sheet
from ocelot.simulation.following.assets.importer.importing import add_photos
from ocelot.simulation.following.assets.library import read_manifest
from ocelot.simulation.following.language.phrasebook import built_in
from ocelot_data.errors import InputError
from tests.support.photos import save_portraits

PHOTOS = ["Ana.JPG", "trip/bo.png", "trip/zoe\u0308.jpg", "a/same.jpg", "b/same.jpg"]
CLEAN = "file,hat,wearing a pirate hat\nAna.JPG,yes,no\ntrip/bo.png,,yes\n"
MEANING = {
    "Ana.JPG": {"hat": True, "wearing a pirate hat": False},
    "trip/bo.png": {"hat": None, "wearing a pirate hat": True},
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "sheet.csv").write_bytes(text.encode(encoding))
        return read_sheet(tmp_path / "sheet.csv", Path("photos"), PHOTOS)

    return read


def meaning(sheet):
    return {name: facts.attributes for name, facts in sheet.facts.items()}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN,
        CLEAN.upper(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "Our photos, spring; first batch\n\n" + CLEAN.replace(",", ";"),
        "Photo,,\n" + CLEAN,
        "".join(f",{line},\n" for line in CLEAN.splitlines()),
        CLEAN + CLEAN,
        CLEAN.replace("yes", "TRUE").replace("no", "0"),
        CLEAN.replace("trip/bo.png", "bo"),
        CLEAN.replace("trip/bo.png", "C:\\Users\\me\\photos\\trip\\bo.png"),
        'hat?,Wearing a  pirate hat,Notes,File name\ny,n,"tall, dark",./ana.jpg\n?,x,,bo.png',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(read, text):
    sheet = read(text)
    assert meaning(sheet) == MEANING and sheet.unmatched == []


def test_phrases_can_be_listed_in_one_column_and_markup_stays_text(read):
    sheet = read('file,attributes\nZo\u00eb,"<b>""x"" & y</b>; no glasses, not smiling"\n')
    assert meaning(sheet) == {PHOTOS[2]: {'<b>"x" & y</b>': True, "glasses": False, "smiling": False}}


def test_a_row_for_no_photo_is_reported(read):
    assert read(CLEAN + "other/bo.png,yes,yes\n").unmatched == ["other/bo.png"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "a/same.jpg,maybe,\n", 'line 4: "maybe" under "hat"'),
        (CLEAN + "same.jpg,yes,\n", "line 4.*a/same.jpg or b/same.jpg"),
        (CLEAN + "ana,no,\n", 'line 4: "hat" is both yes and no'),
        (CLEAN + "a/same.jpg,yes,no,yes\n", "line 4.*no heading"),
        ("Ana.JPG,yes\n", "no heading row"),
        ("file,hat\nnobody.jpg,yes\n", "no row"),
        (f"file,{'very ' * 30}\nana,yes\n", "at most 128"),
        ('file,hat,notes\nana,yes,"tall\nbo,no,\n', "line 3.*quot"),
    ],
)
def test_an_ambiguous_sheet_is_refused_with_the_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.fixture
def photos(tmp_path):
    return save_portraits(tmp_path / "in", [0])


def imported(photos, sheet=None):
    (face,) = add_photos(photos, photos.parent / "lib", sheet_file=sheet).assets
    return face.attributes, face.notes.get("person")


def save_workbook(path, *worksheets, merge=None):
    book = openpyxl.Workbook()
    for rows in worksheets:
        worksheet = book.create_sheet()
        for row in rows:
            worksheet.append(row)
    if merge:
        worksheet.merge_cells(merge)
    book.save(path)


ACCENTED = "file,hat,in the caf\u00e9,person\r\n0.jpg,no,yes,Jos\u00e9\r\n"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Attributes.csv", "utf-8"),
        ("ATTRIBUTES.CSV", "utf-8-sig"),
        ("attributes.csv", "cp1252"),
        ("attributes.csv", "utf-16-le"),
        ("attributes.txt", "utf-16"),
        ("attributes.csv.txt", "utf-8"),
        ("attributes.xlsx", None),
    ],
)
def test_a_sheet_among_the_photos_is_read_as_excel_saved_it(photos, name, encoding):
    if encoding:
        (photos / name).write_bytes(ACCENTED.encode(encoding))
    else:
        save_workbook(photos / name, [line.split(",") for line in ACCENTED.splitlines()])
        (photos / f"~${name}").write_bytes(b"open in Excel")
    assert imported(photos) == ({"hat": False, "in the caf\u00e9": True}, "jos\u00e9")


def test_a_workbook_keeps_its_numbers_merged_cells_and_later_worksheets(tmp_path):
    first = [["Spring"], [], [None, "file", "hat"], [None, 1, True]]
    second = [["file", "person", "hat"], [2, "Bo", 0], [3, None, 1]]
    save_workbook(tmp_path / "sheet.xlsx", first, second, merge="B2:B3")
    sheet = read_sheet(tmp_path / "sheet.xlsx", tmp_path, ["1.jpg", "2.jpg", "3.jpg"])
    assert [(facts.attributes["hat"], facts.person) for facts in sheet.facts.values()] == [
        (True, ""),
        (False, "bo"),
        (True, "bo"),
    ]


@pytest.mark.parametrize(
    "names",
    [["labels.csv"], ["People.xlsx"], ["export.txt"], ["trip/attributes.csv"], ["attributes.csv", "old.tsv"]],
)
def test_a_sheet_that_might_be_meant_stops_the_import_until_one_is_named(photos, names):
    (photos / "trip").mkdir()
    for name in names:
        (photos / name).write_text("file,hat\n0.jpg,no\n")
    with pytest.raises(InputError, match=f"{names[0]}.*--attributes"):
        imported(photos)
    (photos.parent / "named.csv").write_text("file,beard\n0.jpg,no\n")
    outcome = add_photos(photos, photos.parent / "lib", sheet_file=photos.parent / "named.csv")
    assert list(outcome.skipped) == names and all("not read" in why for why in outcome.skipped.values())


def test_a_sheet_in_a_subfolder_describes_the_photos_beside_it(tmp_path):
    (tmp_path / "trip").mkdir()
    (tmp_path / "trip/sheet.csv").write_text("file,hat\n1.jpg,yes\n")
    assert list(read_sheet(tmp_path / "trip/sheet.csv", tmp_path, ["1.jpg", "trip/1.jpg"]).facts) == [
        "trip/1.jpg"
    ]


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv"])
def test_a_file_that_is_no_sheet_is_refused_by_name(photos, name):
    (photos.parent / name).write_bytes((photos / "0.jpg").read_bytes())
    with pytest.raises(InputError, match=f"{name} is not"):
        imported(photos, photos.parent / name)


@pytest.mark.parametrize(
    ("heading", "attribute", "has"),
    [
        *[(text, "hat", True) for text in ("has_hat", "hasHat", "Wearing_Hat", "wears a hat?", "Hat (Y/N)")],
        *[(text, "glasses", True) for text in ("Eyeglasses", "has-glasses", "is_wearing_glasses")],
        ("is_bearded", "beard", True),
        ("No_Beard", "beard", False),
        ("without glasses", "glasses", False),
        ("has_a_red_scarf", "with a red scarf", True),
        ("hasRedScarf", "with red scarf", True),
        ("is_smiling", "smiling", True),
        ("wearing sunglasses", "wearing sunglasses", True),
    ],
)
def test_a_heading_becomes_words_that_a_command_can_hold(read, heading, attribute, has):
    assert meaning(read(f"file,{heading}\nana,yes\n")) == {"Ana.JPG": {attribute: has}}


def test_importing_again_renames_a_heading_that_a_library_holds_as_it_was_typed(photos):
    (photos / "attributes.csv").write_text("file,glasses\n0,no\n")
    imported(photos)
    manifest = photos.parent / "lib/library.json"
    manifest.write_text(manifest.read_text().replace('"glasses"', '"has_glasses"'))
    assert read_manifest(manifest.parent).assets[0].attributes == {"has_glasses": False}
    assert imported(photos)[0] == {"glasses": False}


@pytest.mark.parametrize(
    "phrase",
    ["mit Mütze", "con pañuelo", "à lunettes", "in weiß", "de calção", "med blå lue", "en été", "in “red”"],
)
def test_western_words_survive_windows_1252(read, phrase):
    assert meaning(read(f"file;{phrase}\r\nana;yes\r\n", "cp1252")) == {"Ana.JPG": {phrase.lower(): True}}


@pytest.mark.parametrize(
    ("phrase", "encoding"),
    [
        ("в очках", "cp1251"),
        ("戴眼镜的", "gbk"),
        ("眼鏡", "shift_jis"),
        ("w żółtej czapce", "cp1250"),
        ("şapkalı", "cp1254"),  # noqa: RUF001
        ("mit Mütze", "mac_roman"),
        ("con pañuelo", "mac_roman"),
        ("in the café", "cp850"),
        ("in the café".encode().decode("cp1252"), "utf-8"),
        ("戴眼镜".encode().decode("cp1252"), "utf-8"),
        ("????", "ascii"),
        ("mit M?tze", "ascii"),
    ],
)
def test_garbled_words_never_reach_a_command(read, phrase, encoding):
    with pytest.raises(InputError, match="CSV UTF-8"):
        read(f"file,{phrase}\nana,yes\n", encoding)


def test_the_command_says_when_it_guessed_the_encoding(photos):
    (photos / "attributes.csv").write_bytes(ACCENTED.encode("cp1252"))
    text = CliRunner().invoke(app, ["assets", "add", str(photos), str(photos.parent / "lib")]).output
    assert "as Windows-1252" in text and "follow the person in the caf\u00e9" in text


@pytest.mark.parametrize("sheet", ["file,{}\n0,yes\n", "file,attributes\n0,{}\n"])
def test_an_attribute_too_long_for_a_policy_is_refused_at_import(photos, sheet):
    # "keep the camera on the person " is 30 bytes, and each of these characters is 3.
    (photos / "attributes.csv").write_text(sheet.format("帽" * 50), encoding="utf-8")
    with pytest.raises(InputError, match=r"line 2.*180 bytes.*at most 128"):
        imported(photos)
    (photos / "attributes.csv").write_text(sheet.format("帽" * 32 + "ab"), encoding="utf-8")
    assert imported(photos)[0] == {"帽" * 32 + "ab": True}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("x\u00e9\u0130帽🎩", min_size=25, max_size=60))
def test_an_attribute_is_accepted_exactly_when_a_policy_takes_all_its_commands(tmp_path_factory, phrase):
    path = tmp_path_factory.mktemp("sheet") / "sheet.csv"
    path.write_text(f"file,{phrase}\nana,yes\n", encoding="utf-8")
    accepted = taken = False
    with suppress(InputError):
        accepted = bool(read_sheet(path, Path("photos"), PHOTOS))
    with suppress(RobotError):
        taken = bool([encode_command(command) for command in built_in().commands("attribute", phrase)])
    assert accepted == taken


def test_plain_letters_need_no_guess(read):
    assert not read(CLEAN).guessed_western
