"""A dataset's report: its content, and the self-contained page."""

import base64
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np
import simplejpeg

from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.source import Source
from ocelot_data.gates.verdict import Verdict
from ocelot_data.report.illustration import Illustrator
from ocelot_data.report.plots import draw_plots

SAMPLES_A_LABEL = 3


@dataclass(frozen=True)
class Picture:
    content: bytes
    kind: str

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Picture":
        return cls(simplejpeg.encode_jpeg(pixels, 85), "jpeg")

    @property
    def uri(self) -> str:
        return f"data:image/{self.kind};base64,{base64.b64encode(self.content).decode()}"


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
class Report:
    name: str
    verdict: Verdict
    sources: list[Source]
    plots: Picture
    samples: list[Still]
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
    plots = Picture(draw_plots(verdict, illustrator), "png")
    return Report(folder.root.resolve().name, verdict, folder.sources(), plots, samples, illustrator.legend)


def _sample(folder: Folder, entry: Entry, illustrator: Illustrator) -> Still:
    with folder.open(entry.episode) as file:
        signals = file.signals()
        step = illustrator.telling_step(signals)
        return Still(entry.label, entry.episode, step, entry.cmd, illustrator.still(file, signals, step))


def render_html(report: Report) -> str:
    template = Path(__file__).with_name("page.html.j2").read_text("utf-8")
    return jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(report=report)
