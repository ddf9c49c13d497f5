"""The wordings of each label."""

import numpy as np

_VERBS = ("track", "follow", "look at", "watch", "keep the camera on", "stay on")
_ON_A_SIDE = {
    "face": ("the face on the {}", "the face to the {}", "the {}-hand face"),
    "person": ("the person on the {}", "the {}most person", "whoever is furthest {}", "the one on the {}"),
}
_SUBJECTS = {
    "track": ("the face", "the person", "that face", "this person"),
    "closest": ("the closest person", "the nearest person", "the nearest face", "whoever is closest"),
} | {
    f"{who}_{side}": tuple(subject.format(side) for subject in subjects)
    for who, subjects in _ON_A_SIDE.items()
    for side in ("left", "right")
}
_SLOW = (
    "follow slowly",
    "track the face slowly",
    "follow the person gently",
    "slowly follow the face",
    "gently keep the camera on the person",
)
_HAVING = {
    "hat": ("the person in the hat", "the person wearing a hat", "the one with the hat"),
    "glasses": ("the person with glasses", "the person wearing glasses", "the one in glasses"),
    "beard": ("the person with the beard", "the bearded person", "the one with a beard"),
}


def wordings(label: str, attribute: str | None = None) -> tuple[str, ...]:
    """Every command for a label other than `absent`, which borrows those of the others."""
    if label == "slow":
        return _SLOW
    subjects = _HAVING.get(attribute, (f"the person {attribute}",)) if attribute else _SUBJECTS[label]
    return tuple(f"{verb} {subject}" for verb in _VERBS for subject in subjects)


def word(rng: np.random.Generator, label: str, attribute: str | None) -> str:
    options = wordings(label, attribute)
    return options[rng.integers(len(options))]
