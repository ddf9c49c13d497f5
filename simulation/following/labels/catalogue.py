"""The table of labels, used by the planner, the gates, the scores and the settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ocelot.simulation.following.labels import promises
from ocelot.simulation.following.labels.promises import Promise


class Place(NamedTuple):
    """One face's position relative to the camera. Each array has a value for each candidate layout."""

    leftness: np.ndarray
    """The bearing to the left, in units of the smallest gap that distinguishes two faces."""
    height_m: np.ndarray
    range_m: np.ndarray


@dataclass(frozen=True)
class Label:
    share: int
    """The number of episodes with this label in each block of the default mix."""
    people: Literal["nobody", "one", "several", "any"]
    command: str = ""
    """The basic wording, which is always in the train split. language/wordings.yaml may add more."""
    borrows: tuple[str, ...] = ()
    """If it has no `command`, the labels whose commands it uses.

    Empty means all that follow without a search.
    """
    promise: Promise | None = None
    follows: bool = True
    """False if the camera must stay still throughout."""
    beats: Callable[[Place, Place], np.ndarray] | None = None
    """Tests the target's position against another face's, so the planner can reject a layout early."""
    across: tuple[float, float] = (0.0, 1.0)
    """Where the target starts and where kicks leave it, as fractions of the picture's width."""
    slow: bool = False
    names_attribute: bool = False
    names_person: bool = False
    """Whether the command names a person. Such labels need assets with named faces."""
    walk: Literal["out", "in", "behind", "elsewhere"] | None = None
    """How the target goes out of sight for a while. If None, it is always visible."""

    @property
    def searches(self) -> bool:
        return self.walk == "elsewhere"

    @property
    def picks(self) -> bool:
        """Whether the command picks one face among several, so that the scene can have a twin."""
        return self.people == "several" and self.follows


LABELS = {
    "track": Label(4, "one", "track the face"),
    "slow": Label(
        2, "one", "follow slowly", promise=Promise(promises.slow, "the oracle is not gentler"), slow=True
    ),
    "face_left": Label(
        2,
        "one",
        "track the face on the left",
        promise=Promise(
            promises.on_a_side(-1), "the face does not start on the left, or crosses to the right"
        ),
        across=(0.0, 0.4),
    ),
    "face_right": Label(
        2,
        "one",
        "track the face on the right",
        promise=Promise(
            promises.on_a_side(1), "the face does not start on the right, or crosses to the left"
        ),
        across=(0.6, 1.0),
    ),
    "person_left": Label(
        3,
        "several",
        "follow the person on the left",
        promise=Promise(promises.furthest(-1), "the target is not always clearly the leftmost"),
        beats=lambda target, other: target.leftness > other.leftness + 1,
    ),
    "person_right": Label(
        3,
        "several",
        "follow the person on the right",
        promise=Promise(promises.furthest(1), "the target is not always clearly the rightmost"),
        beats=lambda target, other: target.leftness < other.leftness - 1,
    ),
    "attribute": Label(
        5,
        "several",
        "follow the person {attribute}",
        promise=Promise(
            promises.nobody_else_has_it, "the target is not known to be the only one with the attribute"
        ),
        names_attribute=True,
    ),
    "closest": Label(
        3,
        "several",
        "track the closest person",
        promise=Promise(promises.closest, "the target is not always the nearest and clearly the largest"),
        beats=lambda target, other: 1.4 * target.range_m < other.range_m,
    ),
    "absent": Label(2, "nobody", follows=False),
    "missing": Label(
        3,
        "several",
        borrows=("attribute",),
        promise=Promise(promises.nobody_else_has_it, "somebody is not known to lack the attribute"),
        follows=False,
        names_attribute=True,
    ),
    "stop": Label(2, "any", "stop", follows=False),
    "leaves": Label(
        2,
        "one",
        borrows=("track",),
        promise=Promise(promises.leaves, "the target does not start in view and end out of it"),
        walk="out",
    ),
    "enters": Label(
        2,
        "one",
        borrows=("track",),
        promise=Promise(promises.comes_into_view, "the target does not start out of view and come in"),
        walk="in",
    ),
    "hidden": Label(
        2,
        "one",
        borrows=("track",),
        promise=Promise(
            promises.hidden_for_a_while, "the target leaves the picture, or is not both hidden and seen"
        ),
        walk="behind",
    ),
    "search": Label(
        3,
        "one",
        "find someone",
        promise=Promise(promises.is_searched_for, "the target does not start out of view, or is not found"),
        walk="elsewhere",
    ),
    "named": Label(
        6,
        "any",
        "follow {name}",
        promise=Promise(promises.nobody_else_is_named, "the target is not known to be the one who is named"),
        names_person=True,
    ),
    "named_missing": Label(
        4,
        "any",
        borrows=("named",),
        promise=Promise(promises.nobody_else_is_named, "somebody may be the one who is named"),
        follows=False,
        names_person=True,
    ),
}


def meanings(name: str) -> tuple[str, ...]:
    """Return the labels whose commands may be used for an episode with this label."""
    label = LABELS[name]
    if label.command:
        return (name,)
    return label.borrows or tuple(n for n, o in LABELS.items() if o.command and o.follows and not o.searches)
