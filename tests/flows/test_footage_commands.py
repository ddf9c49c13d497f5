import json
import subprocess
import sys

import av
import pytest

from tests.support.footage import save_stills, square, still_library
from tests.support.outside import outside
from tests.support.terminal import ROOT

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
