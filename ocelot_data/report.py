"""A dataset's report: its content, and the self-contained page."""

import base64
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np
import simplejpeg

from ocelot_data.annotation import annotate
from ocelot_data.entry import Entry
from ocelot_data.episode import EpisodeFile
from ocelot_data.folder import Folder
from ocelot_data.gates.verdict import Verdict
from ocelot_data.labels import LABELS, in_frame
from ocelot_data.plots import draw_plots
from ocelot_data.source import Source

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
class Sample:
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
    samples: list[Sample]

    def sheet(self) -> Picture:
        """The first sample of each label, three to a row."""
        tiles = list({sample.label: sample.pixels for sample in reversed(self.samples)}.values())[::-1]
        tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % 3)
        return Picture.of(np.vstack([np.hstack(tiles[n : n + 3]) for n in range(0, len(tiles), 3)]))


def build_report(folder: Folder, verdict: Verdict) -> Report:
    unreadable = {
        name for gate in verdict.gates if gate.name in ("files", "finite") for name in gate.offenders
    }
    by_label: dict[str, list[Entry]] = defaultdict(list)
    for entry in verdict.entries:
        if entry.episode not in unreadable:
            by_label[entry.label].append(entry)
    samples = [
        _sample(folder, entry)
        for label in LABELS
        for entry in by_label[label][:: max(1, len(by_label[label]) // SAMPLES_A_LABEL)][:SAMPLES_A_LABEL]
    ]
    sources = folder.metadata().sources if folder.exists() else []
    return Report(folder.root.resolve().name, verdict, sources, Picture(draw_plots(verdict), "png"), samples)


def _sample(folder: Folder, entry: Entry) -> Sample:
    """A frame with everybody in view and the action nearest to 0.9 rad/s, where there is most to see."""
    with EpisodeFile(folder.path(entry.episode)) as file:
        signals = file.signals()
        dullness = np.abs(np.linalg.norm(signals.action, axis=1) - 0.9) + signals.perturbed
        step = int((dullness - 10 * in_frame(signals.face_px).sum(axis=1)).argmin())
        return Sample(entry.label, entry.episode, step, entry.cmd, annotate(file.frame(step), signals, step))


def render_html(report: Report) -> str:
    template = Path(__file__).with_name("report.html.j2").read_text("utf-8")
    return jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(report=report)
