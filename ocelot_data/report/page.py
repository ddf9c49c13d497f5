"""A dataset's report: its content, and the self-contained page."""

import base64
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import jinja2
import numpy as np
import simplejpeg

from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.source import Source
from ocelot_data.gates.verdict import Verdict
from ocelot_data.report.illustration import Illustrator
from ocelot_data.report.movie import preview
from ocelot_data.report.plots import draw_plots

SAMPLES_A_LABEL = 3
CLIP_S = 3
_CLIP_SCALE = 2 / 3


@dataclass(frozen=True)
class Picture:
    """An encoded image or video."""

    content: bytes
    media_type: str

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Picture":
        return cls(simplejpeg.encode_jpeg(pixels, 85), "image/jpeg")

    @property
    def uri(self) -> str:
        return f"data:{self.media_type};base64,{base64.b64encode(self.content).decode()}"


@dataclass(frozen=True)
class Still:
    label: str
    episode: str
    step: int
    cmd: str
    pixels: np.ndarray

    @property
    def picture(self) -> Picture:
        return Picture.of(self.pixels)


@dataclass(frozen=True)
class Clip:
    label: str
    episode: str
    steps: range
    cmd: str
    video: Picture


@dataclass(frozen=True)
class Report:
    name: str
    verdict: Verdict
    sources: list[Source]
    plots: Picture
    samples: list[Still]
    clips: list[Clip]
    legend: str

    def sheet(self) -> Picture:
        """The first sample of each label, three to a row."""
        tiles = list({sample.label: sample.pixels for sample in reversed(self.samples)}.values())[::-1]
        tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % 3)
        return Picture.of(np.vstack([np.hstack(tiles[n : n + 3]) for n in range(0, len(tiles), 3)]))


def build_report(folder: Folder, verdict: Verdict, illustrator: Illustrator) -> Report:
    unreadable = {
        name for gate in verdict.gates if gate.name in ("files", "finite") for name in gate.offenders
    }
    by_label: dict[str, list[Entry]] = defaultdict(list)
    for entry in verdict.entries:
        if entry.episode not in unreadable:
            by_label[entry.label].append(entry)
    labels = dict.fromkeys(name for source in folder.sources() for name in source.labels or by_label)
    samples = [
        _sample(folder, entry, illustrator)
        for label in labels
        for entry in by_label[label][:: max(1, len(by_label[label]) // SAMPLES_A_LABEL)][:SAMPLES_A_LABEL]
    ]
    plots = Picture(draw_plots(verdict, illustrator), "image/png")
    clips = [_clip(folder, by_label[label][-1], illustrator) for label in labels if by_label[label]]
    name = folder.root.resolve().name
    return Report(name, verdict, folder.sources(), plots, samples, clips, illustrator.legend)


def _sample(folder: Folder, entry: Entry, illustrator: Illustrator) -> Still:
    with folder.open(entry.episode) as file:
        signals = file.signals()
        step = illustrator.telling_step(signals)
        return Still(entry.label, entry.episode, step, entry.cmd, illustrator.still(file, signals, step))


def _clip(folder: Folder, entry: Entry, illustrator: Illustrator) -> Clip:
    """A clip of a few seconds around the illustrator's `telling_step`."""
    with folder.open(entry.episode) as file:
        signals, rate_hz = file.signals(), folder.features.rate_hz
        length = min(len(file), CLIP_S * rate_hz)
        first = min(max(0, illustrator.telling_step(signals) - length // 2), len(file) - length)
        steps = range(first, first + length)
        drawn = (illustrator.draw(file.frames_at(step), signals, step) for step in steps)
        video = preview((cv2.resize(each, None, fx=_CLIP_SCALE, fy=_CLIP_SCALE) for each in drawn), rate_hz)
    return Clip(entry.label, entry.episode, steps, entry.cmd, Picture(video, "video/mp4"))


def render_html(report: Report) -> str:
    template = Path(__file__).with_name("page.html.j2").read_text("utf-8")
    return jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(report=report)
