import json
import shutil
import subprocess
import sys
from itertools import islice

import av
import pytest

from ocelot.simulation.following.footage.episodes.shots import shots_of
from ocelot.simulation.following.footage.importer.importing import add_footage
from ocelot.simulation.following.footage.library import FootageLibrary
from tests.support.footage import save_stills, save_video, square, still_library
from tests.support.outside import outside
from tests.support.terminal import ROOT, digests

STILLS = {"one.png": [square(420, 240)], "two.png": [square(120, 240), square(500, 200)]}


@pytest.fixture
def run(tmp_path):
    """Runs `ocelot` in the project's folder, from which it must find a policy's module."""
    (tmp_path / "slow.yaml").write_text("rig: {camera: {rate_hz: 5}}")

    def run(arguments, status=0):
        words = [word.replace("TMP", str(tmp_path)).replace("+", " ") for word in arguments.split()]
        command = [sys.executable, "-P", "-c", "from ocelot.flows.cli import main; main()", *words]
        ended = subprocess.run(command, cwd=ROOT, text=True, capture_output=True)
        assert ended.returncode == status, ended.stderr
        return ended.stderr if status else ended.stdout

    return run


def test_from_pictures_to_scores_and_a_video_with_any_number_of_workers(run, tmp_path):
    save_stills(tmp_path / "pictures", STILLS)
    assert "2 added" in run("footage add TMP/pictures TMP/library")
    evaluate = "evaluate --footage TMP/library --config TMP/slow.yaml --json --policy tests.support.footage"
    scores = json.loads(run(f"{evaluate}:RedFollower --workers 2 --video TMP/run.mp4"))
    assert scores == json.loads(run(f"{evaluate}:RedFollower --workers 1"))
    assert [(trial["target"], trial["won"]) for trial in scores["trials"]] == [(1, True)] * 3 + [(2, True)]
    with av.open(str(tmp_path / "run.mp4")) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) == 4 * 16
    # The square, 42 px wide in the video, has come to the centre, and has a green box round it.
    row = frames[15][168 - 10].astype(int)
    assert row[224, 0] > 200 > row[224, 1]
    assert (row[240:250, 1] - row[240:250, 2]).max() > 60


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--footage TMP/library --engine gazebo", "--engine applies to simulated scenes"),
        ("--footage TMP/library --split test", "has nothing in test"),
        ("--command hello", "--command needs --footage"),
        ("--footage TMP/library --policy oracle --command hello", "name a --policy"),
        ("--footage TMP/pictures", "not a footage library"),
        (
            "--footage TMP/library --policy tests.support.footage:Failing --workers 1",
            "one.png failed (KeyError",
        ),
        ("--footage TMP/library --policy tests.support.footage:Crashing --workers 2", "a worker crashed"),
    ],
)
def test_what_cannot_be_scored_is_refused_in_one_line(run, tmp_path, arguments, cause):
    still_library(tmp_path, STILLS)
    (line,) = run(f"evaluate {arguments}", 2).splitlines()
    assert cause in line


@pytest.mark.real
def test_the_oracle_wins_every_trial_on_real_pictures(run):
    run(f"footage add {outside('real/pictures')} TMP/library")
    stills = json.loads(run("evaluate --footage TMP/library --config TMP/slow.yaml --json"))["stills"]
    won = {kind: (figures["won"], figures["trials"]) for kind, figures in stills.items()}
    assert won == {"one_person": (56, 56), "left_or_right": (32, 32), "nobody": (64, 64)}


@pytest.mark.real
def test_yunet_picks_the_person_on_the_right_of_a_real_clip(run):
    model = outside("real/yunet.onnx")
    run(f"footage add {outside('real/clips/three-standing.mp4')} TMP/library --detector {model}")
    evaluate = f"evaluate --footage TMP/library --config TMP/slow.yaml --policy yunet:{model} --workers 1"
    assert "3 of 3" in run(f"{evaluate} --command follow+the+person+on+the+right")


@pytest.mark.real
def test_real_clips_become_a_dataset_that_resumes_merges_and_replays_and_only_frames_are_pushed(served):
    (videos := served.folder / "videos").mkdir()
    shutil.copy(outside("real/clips/two-walking.mp4"), videos / "secret-pair.mp4")
    shutil.copy(outside("real/clips/woman-turning.mp4"), videos / "secret-woman.mp4")
    served.run(f"ocelot footage add videos home --detector {outside('real/yunet.onnx')}")
    collect = "ocelot collect --seconds 1 --frames jpeg --workers 2 --episodes"
    served.run(f"{collect} 5 --footage home --no-push")
    said = served.run(f"{collect} 12 --footage home")
    assert "(7 new)" in said and said.index("show real people") < said.index("Pushed")
    served.run("ocelot shard --seconds 1 --frames jpeg --episodes 12 --footage home --output at-once")
    assert digests(served.folder / "dataset") == digests(served.folder / "at-once")

    sources = {*digests(videos, "*").values(), *digests(served.folder / "home", "**/*").values()}
    assert not sources & set(digests(served.store, "**/*").values())
    assert not any(b"secret" in path.read_bytes() for path in served.store.rglob("*") if path.is_file())
    served.run("dvc add -q home")
    assert "is pushed too" in served.run(f"{collect} 12 --footage home")
    assert set(digests(served.folder / "home", "**/*").values()) <= set(
        digests(served.store, "**/*").values()
    )

    assert "real people" not in served.run(f"{collect} 4 --output drawn")
    served.run("ocelot merge both drawn dataset")
    served.run("ocelot check both")
    assert all("byte for byte" in served.run(f"ocelot replay both {number}") for number in (1, 9))
    assert "no depth" in served.refused("ocelot export droid both scenes")


@pytest.mark.real
def test_people_seen_from_behind_are_never_taken_for_nobody(tmp_path):
    """In these 27 s, somebody is in the picture from about frame 60 to 200, and from 230 on."""
    with av.open(str(outside("real/clips/coming-and-going.mp4"))) as video:
        frames = islice(video.decode(video=0), 270)
        backs = [frame.to_ndarray(width=384, height=216, format="rgb24") for frame in frames]
    # A face at the end, so that the clip is not set aside as one without any.
    with av.open(str(outside("real/clips/man-turning.mp4"))) as video:
        face = next(video.decode(video=0)).to_ndarray(width=384, height=216, format="rgb24")
    add_footage(
        save_video(tmp_path / "a.mp4", backs + [face] * 5), tmp_path / "home", outside("real/yunet.onnx")
    )
    held = FootageLibrary.open(tmp_path / "home")
    (empty,) = (shot for shot in shots_of(held, held.items[0]) if not shot.people)
    assert empty.first == 0 and 30 < len(empty.boxes) < 55
