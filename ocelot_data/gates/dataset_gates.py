"""The gates that judge a dataset as a whole."""

from collections import defaultdict
from collections.abc import Sequence

from ocelot_data.entry import Entry
from ocelot_data.folder import Folder
from ocelot_data.gates.verdict import ENFORCED_FROM, Gate
from ocelot_data.schema import SPLITS
from ocelot_data.splits import leaks
from ocelot_data.statistics import Statistics, Tally


def faultless(name: str, rule: str, offenders: dict[str, str]) -> Gate:
    return Gate(name, rule, "failed" if offenders else "passed", len(offenders), 0, offenders)


def duplicates(entries: Sequence[Entry]) -> Gate:
    first: dict[str, str] = {}
    offenders = {
        entry.episode: f"repeats {first[entry.fingerprint]}"
        for entry in entries
        if first.setdefault(entry.fingerprint, entry.episode) != entry.episode
    }
    return faultless("duplicates", "no episode repeats another", offenders)


def splits(folder: Folder, episodes: Sequence[str], entries: Sequence[Entry]) -> Gate:
    lists = defaultdict(list)
    for split in SPLITS:
        for episode in folder.listed(split):
            lists[episode].append(split)
    offenders = leaks(entries)
    offenders |= dict.fromkeys(sorted(lists.keys() - episodes), "is listed but is not in the dataset")
    offenders |= {name: f"is in {len(lists[name])} split lists" for name in episodes if len(lists[name]) != 1}
    offenders |= {
        entry.episode: f"belongs to {entry.split} but is listed in {lists[entry.episode][0]}"
        for entry in entries
        if entry.split and len(lists[entry.episode]) == 1 and lists[entry.episode] != [entry.split]
    }
    return faultless(
        "splits", "splits cover all episodes and share no scenario, face or background", offenders
    )


def _balance(
    name: str, rule: str, figure: float, threshold: float, met: bool, statistics: Statistics
) -> Gate:
    if statistics.episodes < ENFORCED_FROM:
        return Gate(name, rule, "not enforced", figure, threshold)
    return Gate(name, rule, "passed" if met else "failed", figure, threshold)


def label_share(statistics: Statistics, labels: Sequence[str]) -> Gate:
    count, rarest = min(((statistics.labels.get(label, 0), label) for label in labels), default=(0, "none"))
    share = count / max(statistics.episodes, 1)
    return _balance(
        "label_share", f"each label ≥ 5% (rarest: {rarest})", share, 0.05, share >= 0.05, statistics
    )


def action_std(statistics: Statistics) -> Gate:
    std = min(statistics.action_std)
    return _balance("action_std", "action std > 0.3 rad/s on both axes", std, 0.3, std > 0.3, statistics)


def idle(statistics: Statistics) -> Gate:
    share = statistics.idle_share
    return _balance("idle", "≤ 35% of frames with a target are idle", share, 0.35, share <= 0.35, statistics)


def coverage(statistics: Statistics, tally: Tally) -> Gate:
    share = tally.coverage
    return _balance(
        "coverage", "the target covers ≥ 80% of the picture", share, 0.8, share >= 0.8, statistics
    )
