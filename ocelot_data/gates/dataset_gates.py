"""The gates that judge a dataset as a whole."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.splits import leaks
from ocelot_data.dataset.statistics import Statistics
from ocelot_data.episode.features import SPLITS
from ocelot_data.gates.verdict import Gate


def duplicates(entries: Sequence[Entry]) -> Gate:
    first: dict[str, str] = {}
    offenders = {
        entry.episode: f"repeats {first[entry.fingerprint]}"
        for entry in entries
        if first.setdefault(entry.fingerprint, entry.episode) != entry.episode
    }
    return Gate.faultless("duplicates", "no episode repeats another", offenders)


def splits(folder: Folder, episodes: Sequence[str], entries: Sequence[Entry]) -> Gate:
    lists = defaultdict(list)
    for split in SPLITS:
        for episode in folder.listed(split):
            lists[episode].append(split)
    offenders = leaks(entries, folder.features)
    offenders |= dict.fromkeys(sorted(lists.keys() - episodes), "is listed but is not in the dataset")
    offenders |= {name: f"is in {len(lists[name])} split lists" for name in episodes if len(lists[name]) != 1}
    offenders |= {
        entry.episode: f"belongs to {entry.split} but is listed in {lists[entry.episode][0]}"
        for entry in entries
        if entry.split and len(lists[entry.episode]) == 1 and lists[entry.episode] != [entry.split]
    }
    *kinds, last = "scenario", *folder.features.split_keys.values()
    shared = f"{', '.join(kinds)} or {last}" if kinds else last
    return Gate.faultless("splits", f"splits cover all episodes and share no {shared}", offenders)


def label_share(statistics: Statistics, planned: Mapping[str, float]) -> Gate:
    """Check that each planned label is frequent enough, and report the one that does worst."""
    if not planned:
        return Gate("label_share", "each planned label has its share", "not run")
    # The usual minimum is 5%, or half of an equal share if there are over ten labels.
    episodes, usual = max(statistics.episodes, 1), 0.5 / max(len(planned), 10)

    def needed(label: str) -> float:
        """The minimum share. For a label planned to be rare: half its share, rounded down to episodes."""
        return (
            usual if planned[label] >= 1.4 * usual else math.floor(planned[label] / 2 * episodes) / episodes
        )

    shares = {label: statistics.labels.get(label, 0) / episodes for label in sorted(planned)}
    rarest = min(shares, key=lambda label: shares[label] / needed(label) if needed(label) else math.inf)
    share, least = shares[rarest], needed(rarest)
    rule = f"each label has its share ({rarest}: ≥ {100 * least:.2g}%)"
    return Gate.balance("label_share", rule, share, least, share >= least, statistics)
