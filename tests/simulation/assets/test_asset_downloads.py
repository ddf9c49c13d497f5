import base64
import csv
import hashlib
import io
import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from flows.cli.assets import app
from ocelot_data.errors import InputError
from simulation.assets.fetching import Collection, fetch
from simulation.assets.generating import ImageApi, generate
from simulation.assets.importing import add_photos
from simulation.assets.prompts import describe
from tests.support.outside import outside
from tests.support.photos import portrait, serving

FILES = {"a/0.jpg": b"first", "b/1.jpg": b"second"}
LISTING = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in FILES.items())


def pinned(url):
    return Collection(f"{url}/commit", tuple(FILES), hashlib.sha256(LISTING.encode()).hexdigest())


def test_a_collection_is_downloaded_once(tmp_path):
    asked = []

    def answer(path, *_):
        asked.append(path)
        return 200, FILES[path.removeprefix("/commit/")]

    with serving(answer) as url:
        assert [fetch(tmp_path / "out", collection=pinned(url)) for _ in range(2)] == [True, False]
    assert len(asked) == 2 and (tmp_path / "out/b/1.jpg").read_bytes() == b"second"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, b"changed"), "pinned checksum"),
        ((404, b""), "answered 404"),
        ((200, bytes(1_000_001)), "far larger"),
    ],
    ids=["changed", "missing", "endless"],
)
def test_a_bad_download_leaves_nothing(tmp_path, reply, message):
    with serving(lambda *_: reply) as url, pytest.raises(InputError, match=message):
        fetch(tmp_path / "out", collection=pinned(url))
    assert list(tmp_path.iterdir()) == []


def test_a_folder_in_use_is_not_overwritten(tmp_path):
    (tmp_path / "mine.jpg").touch()
    with serving(lambda *_: (500, b"")) as url, pytest.raises(InputError, match="already exists"):
        fetch(tmp_path, collection=pinned(url))


@pytest.mark.real
def test_the_public_portraits_match_the_pinned_checksum(tmp_path):
    shared = outside("portraits")
    with serving(lambda path, *_: (200, (shared / path[1:]).read_bytes())) as url:
        result = CliRunner().invoke(app, ["assets", "fetch", str(tmp_path / "out"), "--url", url])
    assert result.exit_code == 0 and len(list(tmp_path.rglob("*.jpg"))) == 200


def png(picture):
    data = io.BytesIO()
    picture.save(data, "PNG")
    return data.getvalue()


def rendered(picture=None):
    item = {"b64_json": base64.b64encode(png(picture or Image.new("RGB", (8, 8)))).decode()}
    return 200, json.dumps({"created": 0, "data": [item]}).encode()


def failure(status, code, message="no"):
    return status, json.dumps({"error": {"code": code, "message": message}}).encode()


def test_descriptions_vary_and_say_what_their_attributes_say():
    people = [describe(0, index) for index in range(200)]
    assert len({person.text for person in people}) == 200
    for key, denial in {
        "hat": "nothing on the head",
        "glasses": "no glasses",
        "beard": "no facial hair",
    }.items():
        assert all(person.attributes[key] == (denial not in person.text) for person in people)
        assert 40 < sum(person.attributes[key] for person in people) < 80


def test_generation_stops_at_a_failure_and_resumes_without_paying_twice(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    replies = [
        rendered(),
        failure(429, "rate_limit"),
        rendered(),
        failure(401, "bad_key", "made-up-key is wrong"),
    ]
    replies += [failure(400, "moderation_blocked"), rendered(), rendered()]
    prompts = []

    def answer(path, headers, body):
        assert (path, headers["Authorization"]) == ("/v1/images/generations", "Bearer made-up-key")
        prompts.append(json.loads(body)["prompt"])
        return replies[len(prompts) - 1]

    with serving(answer) as url:
        api = ImageApi("painter", "1024x1024", f"{url}/v1")
        with pytest.raises(InputError, match=r"\[key\] is wrong.*resumes"):
            generate(tmp_path, api, 4, 0, 1)
        sheet = tmp_path / "descriptions.csv"
        sheet.write_text(sheet.read_text().replace(",no,", ",?,", 1))
        result = generate(tmp_path, api, 5, 0, 1)
    assert prompts == [describe(0, index).text for index in (0, 1, 1, 2, 2, 3, 4)]
    assert (result.made, result.existing, result.refused) == (2, 2, [describe(0, 2).name])
    rows = list(csv.DictReader(sheet.read_text().splitlines()))
    assert len(rows) == 5 and "?" in rows[0].values()


def test_a_picture_behind_a_link_is_fetched_without_the_key_and_imports(tmp_path):
    def answer(path, headers, _):
        if path == "/picture":
            return 400 if "Authorization" in headers else 200, png(portrait(0)[0])
        return 200, json.dumps({"created": 0, "data": [{"url": f"{url}/picture"}]}).encode()

    with serving(answer) as url:
        options = ["--model", "painter", "--count", "1", "--base-url", url]
        assert (
            "1 made" in CliRunner().invoke(app, ["assets", "generate", str(tmp_path / "in"), *options]).output
        )
    (face,) = add_photos(tmp_path / "in", tmp_path / "lib", sheet_file=tmp_path / "in/descriptions.csv").added
    assert face.attributes == describe(0, 0).attributes


@pytest.mark.parametrize(
    "body", [b"{}", b"[]", b"<html>", b'{"data": [{"b64_json": "bm90IGEgcGljdHVyZQ=="}]}']
)
def test_an_answer_with_no_picture_is_an_error_and_saves_nothing(tmp_path, body):
    with serving(lambda *_: (200, body)) as url, pytest.raises(InputError, match="no picture"):
        generate(tmp_path, ImageApi("painter", "256x256", url), 3, 0, 1)
    assert list(tmp_path.glob("*.png")) == []


def test_with_no_key_and_no_server_nothing_is_sent():
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        ImageApi("painter", "256x256", None)
