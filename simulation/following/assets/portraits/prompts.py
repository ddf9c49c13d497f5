"""Varied descriptions of people, for an image model."""

import hashlib
import random
from dataclasses import dataclass

_AGES = (
    "in their twenties",
    "in their thirties",
    "in their forties",
    "in their fifties",
    "in their seventies",
)
_SKINS = ("very fair", "fair", "olive", "light brown", "brown", "very dark brown")
_HAIR = (
    "short straight",
    "short curly",
    "long straight",
    "long wavy",
    "tightly coiled",
    "braided",
    "cropped",
)
_HAIR_COLOURS = ("black", "black", "dark brown", "light brown", "blond", "red", "grey")
_HATS = ("a baseball cap", "a knitted beanie", "a fedora", "a straw sun hat", "a bucket hat", "a flat cap")
_GLASSES = ("thick black-framed glasses", "round tortoiseshell glasses", "bold rectangular glasses")
_CLOTHES = ("a T-shirt", "a checked shirt", "a wool jumper", "a suit jacket", "a hoodie", "a patterned top")
_EXPRESSIONS = ("a neutral expression", "a slight smile", "a broad smile", "a thoughtful expression")
_POSES = ("facing the camera", "facing the camera", "turned slightly left", "turned slightly right")
_LIGHTS = ("soft window light", "overcast daylight", "warm lamp light", "office lighting", "low sunlight")


@dataclass(frozen=True)
class Description:
    name: str
    """The file's stem. It includes a hash of the text, so a changed description gets a new file."""
    text: str
    attributes: dict[str, bool]
    """What the text asks for. The picture may differ."""


def describe(seed: int, index: int) -> Description:
    rng = random.Random(f"{seed}/{index}")
    man = rng.random() < 0.5
    hat, glasses, beard = rng.random() < 0.3, rng.random() < 0.3, man and rng.random() < 0.55
    text = (
        f"A realistic head-and-shoulders photograph of one fictional {'man' if man else 'woman'} "
        f"{rng.choice(_AGES)}, with {_SKINS[index % len(_SKINS)]} skin, {rng.choice(_HAIR)} "
        f"{rng.choice(_HAIR_COLOURS)} hair, {'a full beard' if beard else 'no facial hair'} and "
        f"{rng.choice(_EXPRESSIONS)}, {rng.choice(_POSES)}. They wear {rng.choice(_CLOTHES)}, "
        f"{rng.choice(_HATS) if hat else 'nothing on the head'} and "
        f"{rng.choice(_GLASSES) if glasses else 'no glasses'}. Lit by {rng.choice(_LIGHTS)} before a plain "
        "backdrop of a contrasting colour, with space all round the head. No text and no other people."
    )
    name = f"{index:05d}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    return Description(name, text, {"hat": hat, "glasses": glasses, "beard": beard})
