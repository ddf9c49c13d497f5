import base64
import io
from html.parser import HTMLParser

import av
import cv2
import numpy as np
from markdown_it import MarkdownIt

from ocelot.simulation.following.task import FollowFace
from ocelot.tasks.ui.artifacts import markdown_table
from ocelot_data.dataset.folder import Folder
from ocelot_data.report.page import build_report, render_html
from tests.support.datasets import USUAL_LABELS, check
from tests.support.stored import stored
from tests.support.tampering import find, read, rewrite

HOSTILE = '<b>"x" & y</b> | *z* [a](b) `c` _d_'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.links = [], []
        self.feed(html)

    def handle_data(self, data):
        self.texts.append(data.strip())

    def handle_starttag(self, tag, attributes):
        self.links += [value for name, value in attributes if name in ("src", "href")]


def page(dataset):
    return Page(render_html(build_report(Folder(dataset), check(dataset), FollowFace.illustrator)))


def test_the_page_is_self_contained_and_shows_every_label(sound_dataset):
    shown = page(sound_dataset)
    assert set(shown.texts) >= USUAL_LABELS and len(shown.links) > len(USUAL_LABELS)
    for link in shown.links:
        kind, content = link.split(",")
        assert kind.startswith(("data:image/", "data:video/mp4"))
        if "image" in kind:
            assert cv2.imdecode(np.frombuffer(base64.b64decode(content), "u1"), cv2.IMREAD_COLOR).std() > 5


def test_each_label_has_a_clip_of_the_frames_that_its_caption_names(sound_dataset):
    def small(picture):
        return cv2.resize(picture, (32, 32), interpolation=cv2.INTER_AREA).astype(float)

    clips = build_report(Folder(sound_dataset), check(sound_dataset), FollowFace.illustrator).clips
    assert sorted(clip.label for clip in clips) == sorted(USUAL_LABELS)
    for clip in clips:
        episode = stored(sound_dataset, clip.episode)
        assert (episode["metadata"]["label"], episode["cmd"]) == (clip.label, clip.cmd)
        with av.open(io.BytesIO(clip.video.content)) as video:
            shown = [frame.to_ndarray(format="rgb24") for frame in video.decode()]
        assert len(shown) == 15
        for picture, frame in zip(shown, episode["frames"][clip.steps], strict=True):
            assert np.median(np.abs(small(picture) - small(frame))) < 5


def test_a_broken_dataset_is_reported_and_users_text_stays_text(dataset_copy):
    episode = find(dataset_copy, "slow")
    rewrite(dataset_copy, episode, *read(dataset_copy, episode), cmd=HOSTILE)
    Folder(dataset_copy).path(find(dataset_copy, "track")).unlink()
    texts = page(dataset_copy).texts
    assert f": {HOSTILE}" in texts
    assert f"{find(dataset_copy, 'track')}: the file is missing" in texts


def test_users_text_stays_text_in_an_artifact():
    html = MarkdownIt().enable("table").render(markdown_table([{"command": HOSTILE}]))
    assert [text for text in Page(html).texts if text] == ["command", HOSTILE]
