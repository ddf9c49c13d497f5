"""The sheet's `name`, `split` and `weight` columns."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocelot.simulation.following.assets.importer.attributes import Facts, read_sheet
from ocelot.simulation.following.assets.importer.importing import add_photos
from ocelot.simulation.following.assets.importer.splitting import identify, place
from ocelot.simulation.following.assets.library import MANIFEST, Asset
from ocelot.simulation.following.assets.phrases import check_names
from ocelot_data.errors import InputError
from tests.support.photos import save_portraits


def face(number, split="train", **facts):
    return Asset(id=f"{number:03}", kind="face", file=f"{number}.png", size=(9, 9), split=split, **facts)


def details(folder, *lines):
    (folder / "attributes.csv").write_text("\n".join(lines), "utf-8")
    sheet = read_sheet(folder / "attributes.csv", folder, ["a.jpg", "b.jpg"])
    return [facts.details for facts in sheet.facts.values()]


def test_the_columns_are_read_as_people_type_them(tmp_path):
    typed = details(tmp_path, "File;Name;Split;Weight", "a; Zoe\u0308  Li ;Validation;1,5", "b;Stranger;;-")
    assert typed == [
        {"name": "Zoë Li", "split": "val", "weight": 1.5},
        {"name": "", "split": None, "weight": None},
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a;me;;", '"follow me" already means something else'),
        ("a;yes;;", "is not a name"),
        (f"a;{'é' * 60};;", "a policy takes at most 128"),
        ("a;;dev;", "is not train, val, test or empty"),
        ("a;;;0", "is not a number from"),
        ("a;;;1,000", "is not a number from"),
        ("a;Ana;;\na;Bo;;", 'the name is both "Ana" and "Bo"'),
    ],
)
def test_a_bad_cell_is_named_with_its_line(tmp_path, row, message):
    with pytest.raises(InputError, match=f"line [23]: .*{message}"):
        details(tmp_path, "file;name;split;weight", row)


@pytest.mark.parametrize("other", ["Cleo", "Cléo.", "Ｃléo"])  # noqa: RUF001
def test_two_spellings_of_a_name_are_not_taken_for_two_people(other):
    with pytest.raises(InputError, match="may be one name"):
        check_names(["Cléo", other], "the sheet")


@given(st.lists(st.integers(1, 8), min_size=1, max_size=4))
def test_a_name_is_trained_on_and_scored_however_its_photos_arrive(batches):
    held = []
    for size in batches:
        earlier, held = held, place(held, [face(len(held) + n, name="Ana") for n in range(size)], {})
        counts = Counter(asset.split for asset in held)
        assert held[: len(earlier)] == earlier
        assert counts["train"] >= len(held) / 2 and bool(counts["test"]) == (len(held) > 1)


def test_what_one_row_says_of_a_person_holds_for_their_other_photos():
    photos = [face(n, notes={"person": person}) for n, person in enumerate(["mum", "mum", "gran", "gran"])]
    said = {
        "000": Facts(details={"name": "Ana", "weight": 2}),
        "002": Facts(details={"split": "val"}),
    }
    placed = sorted(place([], identify(photos, said), said), key=lambda asset: asset.id)
    assert [(asset.name, asset.weight, asset.split) for asset in placed] == [
        ("Ana", 2, "train"),
        ("Ana", 2, "test"),
        (None, 1, "val"),
        (None, 1, "val"),
    ]
    with pytest.raises(InputError, match='"gran": the split is both "val" and "test"'):
        place([], photos, said | {"003": Facts(details={"split": "test"})})


def test_a_second_import_names_and_moves_people_or_changes_nothing(tmp_path):
    photos, library = save_portraits(tmp_path / "in", [0, 1]), tmp_path / "family"

    def imported(*lines, strangers=False):
        (photos / "attributes.csv").write_text("\n".join(lines))
        outcome = add_photos(photos, library, strangers=strangers)
        return {a.notes["photo"]: (a.name, a.split) for a in outcome.assets}, len(outcome.moved)

    assert imported("file,split", "0,val", "1,test") == ({"0.jpg": (None, "val"), "1.jpg": (None, "test")}, 0)
    before = (library / MANIFEST).read_bytes()
    with pytest.raises(InputError, match='no photo of "Ana" is in train'):
        imported("file,name", "0,Ana")
    assert (library / MANIFEST).read_bytes() == before and b'"name"' not in before
    named = {"0.jpg": ("Ana", "train"), "1.jpg": ("", "test")}
    assert imported("file,name,split", "0,Ana,train", strangers=True) == (named, 1)
    assert imported("file,hat", "0,no", "1,no") == (named, 0)
    assert imported("file,name", "0,")[0]["0.jpg"] == (None, "train")
