import errno
import json
import os
import sys
from functools import partial

import h5py
import numpy as np
import pytest

from ocelot.flows.cli import main
from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.task import FollowFace
from ocelot.simulation.following.world.depth import EpisodeGeometry
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.indexing import write_index
from ocelot_data.dataset.plain import open_folder
from ocelot_data.errors import InputError
from ocelot_data.exports.droid import export_droid
from tests.support.datasets import export_lerobot
from tests.support.stored import listed
from tests.support.tampering import read, rewrite


@pytest.fixture(params=["lerobot", "droid"])
def export(request):
    if request.param == "lerobot":
        return export_lerobot
    geometry = partial(EpisodeGeometry, open_library(["builtin"]))
    return lambda dataset, output, **options: export_droid(
        open_folder(dataset), FollowFace.gates, output, geometry, frames=False, **options
    )


def flip_a_label_bit(dataset, episode):
    with h5py.File(Folder(dataset).path(episode), "r+") as file:
        file["pan_vel"][0] = np.nextafter(file["pan_vel"][0], np.float32(9))


def blacken(dataset, episode):
    signals, frames = read(dataset, episode)
    rewrite(dataset, episode, signals, np.zeros_like(frames))


def mislabel(dataset, episode):
    signals, frames = read(dataset, episode)
    rewrite(dataset, episode, signals, frames, tilt_vel=signals.tilt_vel + 0.1)


SPOILERS = {
    "No such file": lambda dataset, episode: Folder(dataset).path(episode).unlink(),
    "HDF5": lambda dataset, episode: os.truncate(Folder(dataset).path(episode), 9000),
    "checksum": flip_a_label_bit,
    "blank gate": blacken,
    "actions gate": mislabel,
}


@pytest.mark.parametrize("cause", SPOILERS)
def test_a_damaged_episode_stops_the_export_and_leaves_nothing(export, spoilable, tmp_path, cause):
    SPOILERS[cause](spoilable, episode := listed(spoilable, "train")[1])
    with pytest.raises(InputError, match=f"{episode} is damaged.*{cause}"):
        export(spoilable, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [spoilable]


def test_leaking_splits_are_refused(export, spoilable, tmp_path):
    folder = Folder(spoilable)
    entries = [entry._replace(split_keys=[[], ["everywhere"]]) for entry in folder.entries()]
    write_index(folder, folder.features, entries, folder.metadata().sources, extensible=False)
    with pytest.raises(InputError, match="leak: background everywhere"):
        export(spoilable, tmp_path / "out")


def test_nothing_is_written_over_or_into_the_dataset(export, uneven, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for output, cause in {
        tmp_path: "exists",
        tmp_path / "notes.txt": "exists",
        uneven / "out": "inside",
    }.items():
        with pytest.raises(InputError, match=cause):
            export(uneven, output)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_output_appears_only_when_whole_and_no_second_export_disturbs_it(export, uneven, tmp_path):
    output, calls = tmp_path / "out [1]", []
    (tmp_path / ".out [1].0badf00d.partial/left/by/a/kill").mkdir(parents=True)

    def meanwhile(results, total):
        for done, result in enumerate(results, 1):
            calls.append((done, total, output.exists()))
            with pytest.raises(InputError, match="another command"):
                export(uneven, output)
            yield result

    export(uneven, output, splits=["val"], progress=meanwhile)
    count = len(listed(uneven, "val"))
    assert calls == [(done + 1, count, False) for done in range(count)]
    assert list(tmp_path.iterdir()) == [output]


def test_a_full_disk_is_one_line_and_leaves_nothing(export, uneven, tmp_path):
    def fill(results, total):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(InputError, match="No space left"):
        export(uneven, tmp_path / "out", progress=fill)
    assert not list(tmp_path.iterdir())


def ocelot(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["ocelot", "export", *map(str, arguments), "--workers", "1"])
    with pytest.raises(SystemExit) as stop:
        main()
    return stop.value.code


def test_the_commands(uneven, tmp_path, monkeypatch, capsys):
    assert ocelot(monkeypatch, "lerobot", uneven, tmp_path / "a", "--split", "val, test") == 0
    assert sorted(path.name for path in (tmp_path / "a").iterdir()) == ["test", "val"]
    assert f"(from {len(listed(uneven, 'val'))} episode" in capsys.readouterr().out
    assert (
        ocelot(
            monkeypatch, "droid", uneven, tmp_path / "b", "--episode", "2", "--skip-tracks", "--lab", "ours"
        )
        == 0
    )
    (home,) = tmp_path.glob("b/ours/success/*/*")
    assert sorted(path.name for path in home.iterdir()) == ["extrinsics.npz", "quality.json", "recordings"]


@pytest.mark.parametrize("layout", ["lerobot", "droid"])
def test_the_commands_refuse_bad_input_in_one_line(layout, uneven, tmp_path, monkeypatch, capsys):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain/old.h5").touch()
    cases = [
        ("not a dataset", tmp_path / "nothing"),
        ("plain", tmp_path / "plain"),
        ("no split", uneven, "--split", "dev"),
    ]
    for cause, dataset, *flags in cases:
        assert ocelot(monkeypatch, layout, dataset, tmp_path / "out", *flags) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line.replace(str(tmp_path / "plain"), "")


def test_a_library_that_has_moved_is_named_with_assets(spoilable, tmp_path, monkeypatch, capsys):
    metadata = json.loads((spoilable / "metadata.json").read_text())
    metadata["sources"][0]["assets"] = ["./gone"]
    (spoilable / "metadata.json").write_text(json.dumps(metadata))
    command = ("droid", spoilable, tmp_path / "out", "--episode", "0")
    assert ocelot(monkeypatch, *command) == 2
    assert "--assets" in capsys.readouterr().err
    assert ocelot(monkeypatch, *command, "--assets", "builtin") == 0
