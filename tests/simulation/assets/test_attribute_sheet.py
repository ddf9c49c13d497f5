from pathlib import Path

import pytest

from ocelot_data.errors import InputError
from simulation.assets.attributes import read_sheet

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
        (f"file,{'very ' * 30}\nana,yes\n", "at most 100"),
        ('file,hat,notes\nana,yes,"tall\nbo,no,\n', "line 3.*quot"),
    ],
)
def test_an_ambiguous_sheet_is_refused_with_the_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_another_encoding_is_refused_with_the_way_out(read):
    with pytest.raises(InputError, match="CSV UTF-8"):
        read(CLEAN, "utf-16")
