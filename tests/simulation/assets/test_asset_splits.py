from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.assets.importer.splitting import assign_splits
from ocelot.simulation.following.assets.library import Asset, Manifest
from ocelot_data.errors import InputError


def asset(name, kind="face", split="train", **facts):
    return Asset(id=str(name), kind=kind, file=f"{name}.png", size=(9, 9), split=split, **facts)


def library_of(folder, *assets):
    folder.mkdir()
    (folder / "library.json").write_text(Manifest(assets=assets).model_dump_json())
    return str(folder)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(0, 40), max_size=6))
def test_splits_stay_within_one_of_their_share_however_the_photos_arrive(batches):
    held = []
    for size in batches:
        held += assign_splits(held, [asset(len(held) + n) for n in range(size)])
        counts = Counter(item.split for item in held)
        for split, share in {"train": 0.8, "val": 0.1, "test": 0.1}.items():
            assert abs(counts[split] - share * len(held)) < 1


def test_a_rare_attribute_reaches_every_split():
    placed = assign_splits([], [asset(n, attributes={"hat": n % 10 == 3}) for n in range(100)])
    assert Counter(item.split for item in placed if item.attributes["hat"]) == {
        "train": 8,
        "val": 1,
        "test": 1,
    }


def test_one_persons_photos_share_a_split_across_imports():
    held = assign_splits([], [asset(n, notes={"person": f"p{n % 20}"}) for n in range(60)])
    held += assign_splits(held, [asset(60 + n, notes={"person": f"p{n}"}) for n in range(20)])
    pairs = {(item.notes["person"], item.split) for item in held}
    assert len(pairs) == 20 and {split for _, split in pairs} == {"train", "val", "test"}


def test_a_person_who_is_already_in_two_splits_is_refused():
    with pytest.raises(InputError, match='"ana" are already in both train and val'):
        assign_splits(
            [asset(n, split=s, notes={"person": "ana"}) for n, s in enumerate(["train", "val"])], []
        )


def kinds(library):
    return Counter(item.kind for item in library.assets.values())


def test_the_builtin_library_lends_what_the_named_ones_lack(tmp_path):
    faces, walls = (
        library_of(tmp_path / "a", asset("f")),
        library_of(tmp_path / "b", asset("w", "background")),
    )
    lent = {"floor": 40, "ceiling": 40, "distractor": 120, "furniture": 160, "body": 140}
    assert kinds(open_library([faces])) == lent | {"face": 1, "background": 240}
    assert kinds(open_library([faces, walls])) == lent | {"face": 1, "background": 1}
    assert kinds(open_library([faces, "builtin", walls, faces])) == lent | {"face": 661, "background": 241}


def test_a_picture_in_two_libraries_counts_once_in_either_order(tmp_path):
    a = library_of(tmp_path / "a", asset("f", attributes={"hat": True}))
    b = library_of(tmp_path / "b", asset("f", attributes={"beard": False}))
    assert open_library([a, b]).assets["f"].attributes == {"hat": True, "beard": False}
    assert open_library([a, b]).digest == open_library([b, a]).digest


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (asset("f", split="val"), "its split"),
        (asset("f", attributes={"hat": False}), '"hat"'),
        (asset("resized", split="test", notes={"fingerprint": "0" * 63 + "7"}), "its split"),
    ],
)
def test_libraries_that_disagree_about_a_picture_are_refused(tmp_path, other, message):
    first = asset("f", attributes={"hat": True}, notes={"fingerprint": "0" * 64})
    with pytest.raises(InputError, match=f"same picture but differ in {message}"):
        open_library([library_of(tmp_path / "a", first), library_of(tmp_path / "b", other)])
