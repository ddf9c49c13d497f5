from hypothesis import given
from hypothesis import strategies as st

from ocelot_data.curation.diff import Change, Snapshot, compare, files_not_matching_index
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.merge import merge
from tests.support.datasets import make_dataset
from tests.support.tampering import read, rewrite


def snapshot(dataset):
    return Snapshot.of(Folder(dataset))


def test_a_copy_is_no_different_and_no_episode_file_is_read(sound_dataset, dataset_copy):
    for path in dataset_copy.glob("episodes/*"):
        path.write_bytes(bytes(path.stat().st_size))
    (dataset_copy / "episodes/ep_000002.h5").unlink()
    (dataset_copy / "episodes/ep_000007.h5").write_bytes(b"short")
    difference = compare(snapshot(sound_dataset), copy := snapshot(dataset_copy))
    assert not difference and difference.unchanged == 24
    assert files_not_matching_index(Folder(dataset_copy), copy.entries) == ["ep_000002", "ep_000007"]


def test_a_changed_episode_is_named_with_what_changed(sound_dataset, dataset_copy):
    rewrite(dataset_copy, "ep_000003", *read(dataset_copy, "ep_000003"), cmd="dance")
    signals, frames = read(dataset_copy, "ep_000005")
    rewrite(dataset_copy, "ep_000005", signals, frames[::-1])
    difference = compare(snapshot(sound_dataset), snapshot(dataset_copy))
    assert difference.changed == [
        Change("ep_000003", "ep_000003", ["command"]),
        Change("ep_000005", "ep_000005", []),
    ]
    assert (difference.unchanged, difference.added, difference.removed) == (22, [], [])


def test_a_merge_shows_its_renamed_episodes_and_each_run_s_settings(sound_dataset, tmp_path):
    other = make_dataset(tmp_path / "other", episodes=2, seed=5, kicks={"enabled": False})
    merge(tmp_path / "both", [other, sound_dataset])
    difference = compare(snapshot(sound_dataset), snapshot(tmp_path / "both"))
    assert (difference.added, difference.removed, difference.changed) == (["ep_000000", "ep_000001"], [], [])
    assert difference.renamed == {f"ep_{n:06d}": f"ep_{n + 2:06d}" for n in range(24)}
    assert difference.settings == {
        "kicks.enabled": (True, {"by run": [False, True]}),
        "seed": (0, {"by run": [0, 5]}),
    }
    assert difference.statistics["frames"] == (360, 390) and "action_std.pan_vel" in difference.statistics


@given(old=st.sets(st.integers(0, 23)), new=st.sets(st.integers(0, 23)))
def test_any_two_subsets_differ_as_sets_do(sound_dataset, old, new):
    whole = snapshot(sound_dataset)
    sides = (whole._replace(entries=[whole.entries[n] for n in sorted(some)]) for some in (old, new))
    difference = compare(*sides)
    assert difference.added == [f"ep_{n:06d}" for n in sorted(new - old)]
    assert difference.removed == [f"ep_{n:06d}" for n in sorted(old - new)]
    assert (difference.unchanged, difference.changed, bool(difference)) == (len(old & new), [], old != new)
