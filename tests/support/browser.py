"""`ocelot view` in a real browser, and long datasets to show in it."""

import os
import re
import shutil
from contextlib import contextmanager

from ocelot_data.dataset.entry import stem
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.indexing import write_index


@contextmanager
def chromium_page():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "`make browser` installs Chromium"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser.new_page(viewport={"width": 1400, "height": 800})


def address_of(viewer):
    """Takes a running `ocelot view`."""
    found = re.search(r"http://127\.0\.0\.1:\d+/", said := viewer.stdout.readline())
    assert found, said
    return found[0]


def lengthened(dataset, output, episodes):
    """A dataset with so many rows, whose files are links to those of a short one, over and over."""
    source, folder = Folder(dataset), Folder(output)
    (output / "episodes").mkdir(parents=True)
    entries, rows = source.entries(), []
    for number in range(episodes):
        lap, place = divmod(number, len(entries))
        entry = entries[place]
        os.link(source.path(entry.episode), folder.path(stem(number)))
        rows.append(entry._replace(episode=stem(number), scenario_id=f"{entry.scenario_id}-{lap}"))
    write_index(folder, source.features, rows, source.sources(), extensible=False)
    return output
