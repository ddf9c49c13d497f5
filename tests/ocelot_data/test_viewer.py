"""The viewer's server. tests/flows/test_curating.py has its page, in a browser."""

import cv2
import numpy as np
import pytest
from starlette.testclient import TestClient

from ocelot.simulation.following.task import FollowFace
from ocelot_data.dataset.folder import Folder
from ocelot_data.episode import codec
from ocelot_data.errors import InputError
from ocelot_data.gates.findings import Findings
from ocelot_data.viewer.content import Viewer
from ocelot_data.viewer.server import build_app
from tests.support.datasets import check
from tests.support.stored import stored
from tests.support.tampering import find, read, rewrite
from tests.support.terminal import ROOT


@pytest.fixture
def connect(tmp_path):
    def client(dataset, marks=tmp_path / "marked.txt"):
        viewer = Viewer(Folder(dataset), FollowFace.illustrator, Findings(tmp_path, Folder(dataset)), marks)
        return TestClient(build_app(viewer), "http://127.0.0.1/api")

    return client


def picture(response):
    return cv2.imdecode(np.frombuffer(response.content, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]


@pytest.mark.parametrize("old", [False, True])
def test_it_gives_the_stored_frame_and_actions_and_decodes_no_other_frame(
    connect, sound_dataset, monkeypatch, old
):
    dataset = ROOT / "tests/fixtures/schema1/dataset" if old else sound_dataset
    name, decoded, decode = "ep_000001", [], codec.decode
    monkeypatch.setattr(codec, "decode", lambda *arguments: decoded.append(1) or decode(*arguments))
    api, episode = connect(dataset), stored(dataset, name)
    assert api.get("dataset").json()["index"]["cmd"][1] == episode["cmd"]
    action = api.get(f"episodes/{name}").json()["charts"][0]
    assert (action["title"], action["unit"]) == ("action", "rad/s")
    assert action["lines"]["tilt_vel"] == pytest.approx(episode["tilt_vel"], rel=1e-4)
    plain = picture(api.get(f"episodes/{name}/1?plain"))
    gaps = [cv2.norm(cv2.resize(plain, (224, 224)), frame) for frame in episode["frames"]]
    assert np.argmin(gaps) == 1 and len(decoded) == 1


def test_a_faulty_episode_is_listed_by_its_gate_and_still_plays(connect, dataset_copy, tmp_path):
    faulty, lost = find(dataset_copy, "track"), find(dataset_copy, "slow")
    signals, frames = read(dataset_copy, faulty)
    rewrite(dataset_copy, faulty, signals, frames, pan_vel=np.full(15, np.nan))
    Folder(dataset_copy).path(lost).unlink()
    assert connect(dataset_copy).get("dataset").json()["checked"] is None
    Findings(tmp_path, Folder(dataset_copy)).save(check(dataset_copy))
    api = connect(dataset_copy)
    failed = api.get("dataset").json()["failed"]
    assert (list(failed["finite"]), failed["files"]) == ([faulty], {lost: "the file is missing"})
    assert api.get(f"episodes/{faulty}").json()["charts"][0]["lines"]["pan_vel"] == [None] * 15
    assert picture(api.get(f"episodes/{faulty}/0")).std() > 5
    assert f"{lost}.h5 is not a valid episode" in api.get(f"episodes/{lost}").text

    rewrite(dataset_copy, faulty, signals, frames)
    assert connect(dataset_copy).get("dataset").json()["checked"] is None


def test_it_answers_only_to_loopback_s_names_and_only_for_listed_episodes(connect, dataset_copy, tmp_path):
    (dataset_copy / "episodes/ep_000001.h5").rename(dataset_copy / "episodes/stray.h5")
    api, marking = connect(dataset_copy), {"episodes": ["ep_000002"], "marked": True}
    assert api.get("dataset", headers={"host": "example.invalid"}).status_code == 400
    assert [api.get(f"episodes/{path}").status_code for path in ("stray/0", "ep_000000/15")] == [400, 400]
    assert api.post("marks", json=marking).is_client_error
    assert api.patch("marks", json=marking | {"episodes": ["stray"]}).status_code == 400
    assert not (tmp_path / "marked.txt").exists()
    assert api.patch("marks", json=marking).json() == ["ep_000002"]
    assert connect(dataset_copy).get("dataset").json()["marked"] == ["ep_000002"]


def test_marks_of_another_version_or_inside_the_dataset_are_refused(connect, dataset_copy):
    connect(dataset_copy).patch("marks", json={"episodes": ["ep_000002"], "marked": True})
    rewrite(dataset_copy, "ep_000002", *read(dataset_copy, "ep_000002"), cmd="dance")
    with pytest.raises(InputError, match="another dataset or version"):
        connect(dataset_copy)
    with pytest.raises(InputError, match="inside the dataset"):
        connect(dataset_copy, dataset_copy / "train.txt")
