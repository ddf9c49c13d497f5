"""From a folder of photos to a pushed dataset."""

import csv
import html
import shutil

import httpx
import pytest

from ocelot.tasks.ui.artifacts import as_text
from ocelot_data.dataset.folder import Folder
from tests.support.outside import outside
from tests.support.terminal import digests

pytestmark = pytest.mark.real
MARKUP = '<b>"x" & y</b>'
FLAGS = "--assets faces --episodes 24 --seconds 1 --frames jpeg"


def test_photos_make_datasets_on_both_engines_and_a_tracked_library_is_pushed(served, prefect_api):
    photos = served.home / "photos"
    photos.mkdir()
    for number in range(30):
        shutil.copy(outside(f"portraits/female/256/{number}.jpg"), photos)
    served.run(f"ocelot assets add {photos} faces")
    assert "Left out `attribute`" in served.run(
        f"ocelot collect {FLAGS} --output plain --engine gazebo --no-push"
    )

    with (photos / "attributes.csv").open("w", newline="") as sheet:
        csv.writer(sheet).writerows(
            [("file", MARKUP), *((f"{n}.jpg", "no" if n % 3 else "yes") for n in range(30))]
        )
    served.run(f"ocelot assets add {photos} faces")
    assert "the assets (digest" in served.refused(
        f"ocelot collect {FLAGS} --output plain --engine gazebo --no-push"
    )
    served.run("sh -c 'git init -q && dvc init -q && dvc add -q faces'")
    assert "is pushed too" in served.run(f"ocelot collect {FLAGS}")
    commands = [
        entry.cmd for entry in Folder(served.folder / "dataset").entries() if entry.label == "attribute"
    ]
    assert len(commands) >= 2 and all(command.endswith(f" {MARKUP}") for command in commands)
    page = (served.folder / "dataset-report.html").read_text()
    assert MARKUP not in page and MARKUP in html.unescape(page)
    query = {"artifacts": {"key": {"any_": ["commands"]}}, "sort": "CREATED_DESC"}
    assert as_text(MARKUP) in httpx.post(f"{prefect_api}/artifacts/filter", json=query).json()[0]["data"]

    clone = served.home / "clone"
    served.run(f"sh -c 'git add *.dvc .gitignore && git commit -qm data && git clone -q . {clone}'")
    served.run("dvc pull", cwd=clone)
    assert digests(clone / "faces", "**/*") == digests(served.folder / "faces", "**/*")
    shutil.rmtree(served.folder / "faces")
    assert "byte for byte" in served.run(f"ocelot replay {clone}/dataset 5")
