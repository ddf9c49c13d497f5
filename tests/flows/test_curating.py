"""`ocelot view` in a real browser, and `subset` and `diff` with real DVC."""

import json
import re
import shutil
import signal

import pandas as pd
import pytest

from tests.support.browser import address_of, chromium_page, lengthened
from tests.support.checkout import pulled
from tests.support.tampering import find, read, rewrite
from tests.support.terminal import ROOT, digests

pytestmark = pytest.mark.real
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b> & "so on"'


@pytest.fixture(scope="module")
def page():
    with chromium_page() as opened:
        yield opened


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(60_000)
    return expect


def test_two_of_3000_episodes_are_found_played_marked_and_dropped(terminal, sound_dataset, page, expect):
    dataset = lengthened(sound_dataset, terminal.folder / "dataset", 3000)
    rows = pd.read_parquet(dataset / "index.parquet").query("label == 'track' and split == 'train'")
    asked, faults = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    viewer = terminal.start("ocelot view dataset --no-browser")
    page.goto(address := address_of(viewer))
    expect(page.locator("#count")).to_have_text("3,000 episodes")
    page.get_by_label("Label").select_option("track")
    page.get_by_label("Split").select_option("train")
    expect(page.locator("#count")).to_have_text(f"{len(rows)} episodes")
    expect(page.locator("#facts")).to_contain_text(rows.episode.iloc[0])

    def canvas():
        return page.evaluate("document.getElementById('frame').toDataURL()")

    expect(page.locator("#clock")).to_have_text(re.compile(r"frame ([5-9]|1\d) of 15"))  # It plays by itself.
    page.locator("#step").fill("0")
    expect(page.locator("#clock")).to_contain_text("frame 0 ")
    first = canvas()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#clock")).to_have_text("frame 1 of 15, 0.07 s")
    assert canvas() != first
    shown = page.locator("#charts figure").first.get_by_text("pan_vel").inner_text().split()[1]
    assert float(shown) == pytest.approx(read(dataset, rows.episode.iloc[0])[0].pan_vel[1], rel=0.01)

    page.keyboard.press("r")
    drawn = [text.split()[0] for text in page.locator("#list small").all_inner_texts()]
    assert len(set(drawn)) == 50 and set(drawn) < set(rows.episode) and drawn != sorted(drawn)
    for key in "x", "ArrowDown", "x", "x", "ArrowDown", "x":
        page.keyboard.press(key)
    expect(page.locator("#list .marked small")).to_contain_text([drawn[0], drawn[2]])
    page.reload()
    page.get_by_label("Marked").check()
    expect(page.locator("#count")).to_have_text("2 episodes")
    assert not faults and all(url.startswith(address) for url in asked)
    assert len({found[0] for url in asked if (found := re.search(r"ep_\d+", url))}) <= 7
    page.goto("about:blank")
    viewer.send_signal(signal.SIGINT)
    assert terminal.finish(viewer) == ""

    assert "2,998 episodes; 2 dropped" in terminal.run(
        "ocelot subset dataset clean --drop dataset-marked.txt"
    )
    difference = json.loads(terminal.run("ocelot diff dataset clean --json", 1))
    assert difference["removed"] == sorted([drawn[0], drawn[2]])
    assert not any((terminal.folder / f"clean/episodes/{name}.h5").exists() for name in difference["removed"])


def test_a_failed_gate_finds_an_episode_whose_markup_stays_text(terminal, dataset_copy, page, expect):
    episode = find(dataset_copy, "slow")
    rewrite(dataset_copy, episode, *read(dataset_copy, episode), cmd=MARKUP)
    page.goto(address_of(terminal.start(f"ocelot view {dataset_copy} --check --no-browser")))
    page.get_by_label("Failed gate").select_option("labels")
    expect(page.locator("#list span")).to_have_text([MARKUP])
    expect(page.locator("#command")).to_have_text(MARKUP)
    expect(page.locator("#faults")).to_contain_text("<b>bold</b>")
    assert page.locator("img, nav b, #screen b").count() == 0 and page.title() == "dataset: Ocelot"
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_text("Mark these").click()
    expect(page.locator("#marks")).to_contain_text("1 marked")
    assert dataset_copy.with_name("dataset-marked.txt").read_text().startswith(f"{episode} sha256:")


def test_a_subset_is_pushed_and_versions_are_compared_without_a_checkout(terminal, sound_dataset):
    def record():
        terminal.run("sh -c 'dvc add -q dataset && dvc push -q && git add -A && git commit -qm data'")

    dataset = shutil.copytree(ROOT / "tests/fixtures/schema1/dataset", terminal.folder / "dataset")
    assert "in no DVC repository" in terminal.refused("ocelot diff dataset@HEAD dataset")
    terminal.run(f"sh -c 'git init -q && dvc init -q && dvc remote add -d store {terminal.store}'")
    record()
    assert "0 changed" in terminal.run(f"ocelot diff dataset@HEAD {ROOT}/tests/fixtures/schema1/dataset")
    before, old = digests(sound_dataset), len(digests(dataset))
    shutil.rmtree(dataset)
    terminal.run(f"ocelot subset {sound_dataset} dataset --count 20")
    record()
    assert pulled(terminal) == digests(dataset, "**/*") and digests(sound_dataset) == before

    shutil.rmtree(terminal.folder / ".dvc/cache")
    shutil.rmtree(dataset)
    difference = json.loads(terminal.run("ocelot diff dataset@HEAD~2 dataset@HEAD@{0} --json", 1))
    assert difference["statistics"]["episodes"] == [old, 20] and "code_version" in difference["settings"]
    assert "no revision `v9`" in terminal.refused("ocelot diff dataset@v9 dataset@HEAD")
    assert "no version of" in terminal.refused("ocelot diff other@HEAD dataset@HEAD")
    shutil.rmtree(terminal.store)
    assert "nor the remote" in terminal.refused("ocelot diff dataset@HEAD dataset@HEAD")
