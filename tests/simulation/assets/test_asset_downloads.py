import base64
import csv
import hashlib
import io
import json
import tarfile

import pytest
from PIL import Image
from typer.testing import CliRunner

from ocelot.flows.cli.assets import app
from ocelot.simulation.following.assets.importer.importing import add_photos
from ocelot.simulation.following.assets.portraits import fetching
from ocelot.simulation.following.assets.portraits.fetching import Collection, fetch
from ocelot.simulation.following.assets.portraits.generating import ImageApi, generate
from ocelot.simulation.following.assets.portraits.prompts import describe
from ocelot_data.errors import InputError
from tests.support.outside import outside
from tests.support.photos import portrait, serving

FILES = {"a/0.jpg": b"first", "b/1.jpg": b"second"}
LISTING = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in FILES.items())


def pinned(url):
    return Collection(f"{url}/commit.tar.gz", tuple(FILES), hashlib.sha256(LISTING.encode()).hexdigest())


def archive(files, top="repository-commit/"):
    """As GitHub makes them. A file whose content is text becomes a link to that path."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz", pax_headers={"comment": "commit"}) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(top + name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return data.getvalue()


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize("top", ["repository-commit/", "./", ""])
def test_a_collection_is_downloaded_once_in_one_request(tmp_path, top):
    asked = []

    def answer(path, *_):
        asked.append(path)
        return 200, archive(FILES | {"README.md": b"other"}, top)

    with serving(answer) as url:
        assert [fetch(tmp_path / "out", collection=pinned(url)) for _ in range(2)] == [True, False]
    assert asked == ["/commit.tar.gz"] and files_in(tmp_path / "out") == FILES


def test_a_busy_server_is_asked_again_and_a_redirect_is_followed(tmp_path):
    replies = [(429, b"", ("Retry-After", "0")), (302, b"", ("Location", "/moved")), (200, archive(FILES))]
    with serving(lambda *_: replies.pop(0)) as url:
        assert fetch(tmp_path / "out", collection=pinned(url))
    assert files_in(tmp_path / "out") == FILES


def test_an_archive_writes_nothing_but_the_pinned_files(tmp_path):
    strays = {"../stray.txt": b"x", "../../stray.txt": b"x", "a": str(tmp_path), "link.jpg": "a/0.jpg"}
    with serving(lambda *_: (200, archive(strays | FILES))) as url:
        fetch(tmp_path / "deep/out", collection=pinned(url))
    assert files_in(tmp_path) == {f"deep/out/{name}": data for name, data in FILES.items()}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, archive(FILES | {"a/0.jpg": b"changed"})), "pinned checksum"),
        ((200, archive(FILES | {"a/0.jpg": "../copy", "copy": b"first"})), "pinned checksum"),
        ((200, archive(FILES)[:-60]), "not a whole tar archive"),
        ((200, b"<html>"), "not a whole tar archive"),
        ((404, b""), "answered 404"),
        ((429, b"", ("Retry-After", "0")), "busy; try again in 1 min"),
        ((429, b"", ("Retry-After", "3590")), "busy; try again in 60 min"),
        ((200, bytes(100_001)), "far larger"),
        ((200, archive({"zeros": bytes(100_001)} | FILES)), "far larger"),
    ],
    ids=["changed", "link", "cut", "page", "missing", "busy", "busy for long", "endless", "endless unpacked"],
)
def test_a_bad_download_leaves_nothing(tmp_path, monkeypatch, reply, message):
    monkeypatch.setattr(fetching, "_MAX_ARCHIVE_BYTES", 100_000)
    with serving(lambda *_: reply) as url, pytest.raises(InputError, match=message):
        fetch(tmp_path / "out", collection=pinned(url))
    assert list(tmp_path.iterdir()) == []


def test_a_folder_in_use_is_not_overwritten(tmp_path):
    (tmp_path / "mine.jpg").touch()
    with serving(lambda *_: (500, b"")) as url, pytest.raises(InputError, match="already exists"):
        fetch(tmp_path, collection=pinned(url))


@pytest.mark.real
def test_the_public_portraits_match_the_pinned_checksum(tmp_path):
    with serving(lambda *_: (200, archive(files_in(outside("portraits"))))) as url:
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


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_generation_resumes_after_excel_saved_its_sheet(tmp_path, encoding):
    sheet = tmp_path / "descriptions.csv"
    with serving(lambda *_: rendered()) as url:
        generate(tmp_path, ImageApi("painter", "256x256", url), 1, 0, 1)
        corrected = sheet.read_text().replace("A realistic", "Caf\u00e9")
        sheet.write_text(corrected, encoding, newline="\r\n")
        generate(tmp_path, ImageApi("painter", "256x256", url), 2, 0, 1)
    text = sheet.read_text(encoding)
    assert text.startswith(corrected) and len(text.splitlines()) == 3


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
