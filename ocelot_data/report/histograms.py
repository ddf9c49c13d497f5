"""The actions' histograms as CSV files, which `dvc plots` draws and compares."""

from pathlib import Path

from ocelot_data.atomic import write_text
from ocelot_data.gates.tally import Tally, bin_edges


def write_histograms(folder: Path, tally: Tally) -> None:
    """Write one CSV file per action component, and delete histograms left by another task."""
    edges, header = bin_edges(tally.features), "value,percent\n"
    centres = ((edges[:-1] + edges[1:]) / 2).round(6) + 0.0  # Adding zero turns -0.0 into 0.0.
    paths = [folder / f"{name}.csv" for name in tally.features.action.names]
    for path, counts in zip(paths, tally.action_histograms, strict=True):
        rows = zip(centres, 100 * counts / max(counts.sum(), 1), strict=True)
        write_text(path, header + "".join(f"{value:g},{percent:.3f}\n" for value, percent in rows))
    for other in set(folder.glob("*.csv")).difference(paths):
        if other.read_bytes().startswith(header.encode()):
            other.unlink()
