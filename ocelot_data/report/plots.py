"""The report's figure."""

import io

from ocelot_data.gates.tally import bin_edges
from ocelot_data.gates.verdict import Verdict
from ocelot_data.report.illustration import INK, Illustrator


def draw_plots(verdict: Verdict, illustrator: Illustrator) -> bytes:
    """A histogram of each part of the action, the task's own plots, and label balance, as one PNG."""
    from matplotlib.figure import Figure

    tally, action = verdict.tally, verdict.tally.features.action
    count = len(action.names) + illustrator.plots + 1
    columns = 2 if count <= 4 else 3
    rows = -(-count // columns)
    figure = Figure((11, 3.5 * rows), dpi=90)
    figure.subplots_adjust(0.07, 0.14 / rows, 0.98, 1 - 0.1 / rows, 0.32, 0.3)
    *panels, balance = (figure.add_subplot(rows, columns, place + 1) for place in range(count))
    histograms = panels[: len(action.names)]
    parts = action.names, action.units, tally.action_histograms, verdict.statistics.action_std
    for axes, name, unit, counts, std in zip(histograms, *parts, strict=True):
        axes.stairs(100 * counts / max(counts.sum(), 1), bin_edges(tally.features), fill=True, color=INK)
        axes.set(title=f"{name} (std {std:.2f})", xlabel=unit, ylabel="% of frames")
    illustrator.plot(panels[len(histograms) :], tally)

    labels = verdict.statistics.labels
    percents = [100 * count / verdict.statistics.episodes for count in labels.values()]
    bars = balance.barh([name or "unknown" for name in labels], percents, color=INK)
    balance.bar_label(bars, [f"{count:,}" for count in labels.values()], padding=3)
    balance.axvline(5, color="black", linestyle=":", linewidth=1)
    balance.set(title="Label balance", xlabel="% of episodes", xlim=(0, 1.18 * max(percents, default=1)))
    balance.invert_yaxis()
    for axes in (*histograms, balance):
        axes.spines[["top", "right"]].set_visible(False)

    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None})
    return picture.getvalue()
