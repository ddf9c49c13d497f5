"""The report's figure."""

import io

from ocelot_data.gates.verdict import Verdict
from ocelot_data.statistics import COVERED_SHARE, VELOCITY_EDGES

_INK, _SHORT = "#b8641b", "#c9ccd1"


def draw_plots(verdict: Verdict) -> bytes:
    """Velocity histograms, the coverage map and label balance, as one PNG."""
    from matplotlib import colormaps
    from matplotlib.colors import LogNorm
    from matplotlib.figure import Figure

    figure = Figure((11, 7), dpi=90)
    (pan, tilt), (coverage, balance) = figure.subplots(2, 2)
    figure.subplots_adjust(0.07, 0.07, 0.98, 0.95, 0.32, 0.3)
    for axes, name, counts, std in zip(
        (pan, tilt),
        ("Pan", "Tilt"),
        verdict.tally.velocity_histograms,
        verdict.statistics.action_std,
        strict=True,
    ):
        axes.stairs(100 * counts / max(counts.sum(), 1), VELOCITY_EDGES, fill=True, color=_INK)
        axes.set(title=f"{name} velocity (std {std:.2f})", xlabel="rad/s", ylabel="% of frames")

    colours = colormaps["YlOrBr"].with_extremes(under=_SHORT)
    shares = (100 * verdict.tally.position_shares).clip(1e-6)
    image = coverage.imshow(shares, colours, LogNorm(100 * COVERED_SHARE, 30), extent=(0, 640, 480, 0))
    figure.colorbar(image, label="% of positions (grey: not covered)", extend="min", format="%g")
    coverage.set_title(f"Target coverage ({verdict.tally.coverage:.0%})")

    labels = verdict.statistics.labels
    percents = [100 * count / verdict.statistics.episodes for count in labels.values()]
    bars = balance.barh([name or "unknown" for name in labels], percents, color=_INK)
    balance.bar_label(bars, [f"{count:,}" for count in labels.values()], padding=3)
    balance.axvline(5, color="black", linestyle=":", linewidth=1)
    balance.set(title="Label balance", xlabel="% of episodes", xlim=(0, 1.18 * max(percents, default=1)))
    balance.invert_yaxis()
    for axes in (pan, tilt, balance):
        axes.spines[["top", "right"]].set_visible(False)

    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None})
    return picture.getvalue()
