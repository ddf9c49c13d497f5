"""Samples scenes and commands.

Episodes come in pairs that share a split. Some pairs are twins: they share the scene too, with different
commands, so that a policy must use the command.
"""

import colorsys
import itertools
import math
from collections.abc import Sequence
from typing import Any, TypeVar, get_args

import numpy as np

from ocelot.simulation.picking.arm import HOME_RAD
from ocelot.simulation.picking.recipe import PickingRecipe, Shape
from ocelot.simulation.picking.scene import (
    Assignment,
    CameraPlacement,
    Item,
    Pattern,
    Place,
    PlaceKind,
    Scene,
    Sunlight,
    Surface,
    project,
)
from ocelot_data.episode.features import in_picture

HUES_DEG = {"red": 0, "orange": 27, "yellow": 56, "green": 125, "blue": 218, "purple": 280}
WORDINGS = (
    "put the {item} on the {place}",
    "place the {item} on the {place}",
    "move the {item} to the {place}",
    "pick up the {item} and put it on the {place}",
    "set the {item} down on the {place}",
    "take the {item} over to the {place}",
    "the {item} goes on the {place}",
    "on the {place}, put the {item}",
)
_WIDTHS_M = {"cube": (0.03, 0.05), "can": (0.042, 0.06), "mug": (0.052, 0.064)}
_HEIGHTS_M = {"can": (0.065, 0.1), "mug": (0.055, 0.075)}
_WORKSPACE_M = (0.34, -0.3), (0.68, 0.3)
_HAND_REACH_M = 0.115
"""The distance from the grasp point to the hand's furthest corner, plus a margin."""
_PLACE_REACH_M = 0.03
"""Keeps the corners of two mats apart."""
_TWIN_SHARE = 0.5
_SPLIT_OF_PAIR = {2: "val", 4: "test"}
"""Splits by pair number modulo 10. All other pairs are in train."""
_SCENE, _COMMAND, _TWINS = range(3)
"""Ids of independent random streams."""
T = TypeVar("T")


def split_of(index: int) -> str:
    return _SPLIT_OF_PAIR.get(index // 2 % 10, "train")


def plan(recipe: PickingRecipe, index: int, draw: int = 0) -> Assignment:
    """Plan an episode. `draw` is the number of scenes on which it has already failed."""
    if recipe.twins and index % 2 and not draw and _rng(recipe, _TWINS, index).random() < _TWIN_SHARE:
        first = plan(recipe, index - 1)
        if others := [job for job in _jobs(first.scene) if job != (first.target, first.place)]:
            return _assign(recipe, _rng(recipe, _COMMAND, index), first.scene, others)
    scene = _scene(recipe, _rng(recipe, _SCENE, index, draw))
    return _assign(recipe, _rng(recipe, _COMMAND, index, draw), scene, _jobs(scene))


def _rng(recipe: PickingRecipe, stream: int, index: int, draw: int = 0) -> np.random.Generator:
    return np.random.default_rng([stream, index, draw, recipe.seed])


def _pick(rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def _rounded(values: Any) -> Any:
    """Round, so that scenes are identical on every CPU."""
    return np.round(values, 5).tolist()


def _jobs(scene: Scene) -> list[tuple[int, int]]:
    return list(itertools.product(range(len(scene.items)), range(len(scene.places))))


def _assign(
    recipe: PickingRecipe, rng: np.random.Generator, scene: Scene, jobs: list[tuple[int, int]]
) -> Assignment:
    target, place = _pick(rng, jobs)
    command = _pick(rng, WORDINGS).format(item=scene.items[target].name, place=scene.places[place].name)
    miss_m = _miss(rng, scene, scene.items[target]) if rng.random() < recipe.misses else None
    return Assignment(scene=scene, target=target, place=place, command=command, miss_m=miss_m)


def _miss(rng: np.random.Generator, scene: Scene, item: Item) -> Any:
    """Return the offset of a deliberately missed grasp: beside the object if there is room, else above."""
    beside_m = item.reach_m + rng.uniform(0.015, 0.025)
    gaps = [math.dist(item.xy, other.xy) - other.reach_m for other in scene.items if other is not item]
    if min(gaps, default=1) > _HAND_REACH_M + beside_m and rng.random() < 0.7:
        return _rounded([beside_m * _pick(rng, (-1, 1)), 0, 0])
    return _rounded([*rng.uniform(-0.012, 0.012, 2), rng.uniform(0.038, 0.048)])


def _scene(recipe: PickingRecipe, rng: np.random.Generator) -> Scene:
    def names(kinds: Sequence[T], count: tuple[int, int]) -> list[tuple[str, T]]:
        every = list(itertools.product(HUES_DEG, kinds))
        return [every[n] for n in rng.choice(len(every), rng.integers(*count, endpoint=True), replace=False)]

    items = [_item(recipe, rng, *name) for name in names(recipe.objects.shapes, recipe.objects.count)]
    kinds: tuple[PlaceKind, ...] = get_args(PlaceKind)
    places = [
        Place(kind=kind, colour=colour, rgb=_paint(rng, colour), xy=(0, 0), yaw=_rounded(rng.uniform(-1, 1)))
        for colour, kind in names(kinds, recipe.places.count)
    ]
    cameras = recipe.cameras
    high = _view(rng, (1.02, 0, 0.72), (0.49, 0, 0.07), (0, 0, 1), cameras.high_offset_m, (46, 52))
    # In the hand's frame z runs along the fingers, and x points away from the base.
    wrist = _view(rng, (0.062, 0, -0.075), (0, 0, 0.06), (1, 0, 0), cameras.wrist_offset_m, (72, 78))
    spots = _spots(recipe, rng, high, items, len(places))
    return Scene(
        items=tuple(item.model_copy(update={"xy": spots.pop(0)}) for item in items),
        places=tuple(place.model_copy(update={"xy": spots.pop(0)}) for place in places),
        start_rad=_rounded(HOME_RAD + rng.uniform(-0.1, 0.1, 7)),
        table=_surface(rng),
        floor=_surface(rng),
        light=_light(recipe, rng),
        high=high,
        wrist=wrist,
    )


def _item(recipe: PickingRecipe, rng: np.random.Generator, colour: str, shape: Shape) -> Item:
    width_m = _rounded(rng.uniform(*_WIDTHS_M[shape]))
    return Item(
        shape=shape,
        colour=colour,
        rgb=_paint(rng, colour),
        width_m=width_m,
        height_m=_rounded(rng.uniform(*_HEIGHTS_M[shape])) if shape in _HEIGHTS_M else width_m,
        mass_kg=_rounded(rng.uniform(*recipe.objects.mass_kg)),
        friction=_rounded(rng.uniform(*recipe.objects.friction)),
        xy=(0, 0),
        yaw=_rounded(rng.uniform(-math.pi, math.pi)),
    )


def _spots(
    recipe: PickingRecipe, rng: np.random.Generator, high: CameraPlacement, items: list[Item], places: int
) -> list[tuple[float, float]]:
    """Return positions for the objects, then the places. Each is in view and leaves room for the hand."""
    size = recipe.cameras.size
    reaches = np.array([item.reach_m for item in items] + [_PLACE_REACH_M] * places)
    apart = _HAND_REACH_M + np.maximum.outer(reaches, reaches)
    outline = np.array(list(itertools.product((-0.04, 0.04), (-0.04, 0.04), (0, 0.1))))
    while True:
        free = rng.uniform(*_WORKSPACE_M, (100, 2))
        corners = np.pad(free, ((0, 0), (0, 1)))[:, None] + outline
        free = free[in_picture(project(corners, high.intrinsics(size), high.pose), size).all(axis=1)]
        spots = np.empty((0, 2))
        for gaps in apart:
            fits = (np.linalg.norm(free[:, None] - spots, axis=2) > gaps[: len(spots)]).all(axis=1)
            if fits.any():
                spots = np.vstack([spots, free[fits.argmax()]])
        if len(spots) == len(apart):
            return list(map(tuple, _rounded(spots)))


def _paint(rng: np.random.Generator, colour: str) -> Any:
    hue = (HUES_DEG[colour] + rng.uniform(-4, 4)) % 360 / 360
    # A dark yellow or orange would be called olive or brown.
    darkest = 0.9 if colour in ("yellow", "orange") else 0.65
    return _rounded(colorsys.hsv_to_rgb(hue, rng.uniform(0.8, 0.95), rng.uniform(darkest, 0.95)))


def _surface(rng: np.random.Generator) -> Surface:
    """Sample a table or floor in muted colours, so that the objects stand out."""
    pattern: Pattern = _pick(rng, get_args(Pattern))
    hue, vividness = (rng.uniform(0.05, 0.11), (0.2, 0.5)) if pattern == "wood" else (rng.random(), (0, 0.25))
    rgb = colorsys.hsv_to_rgb(hue, rng.uniform(*vividness), rng.uniform(0.45, 0.85))
    return Surface(pattern=pattern, rgb=_rounded(rgb), seed=int(rng.integers(2**31)))


def _light(recipe: PickingRecipe, rng: np.random.Generator) -> Sunlight:
    ranges = recipe.lighting
    azimuth, elevation = np.radians([rng.uniform(*ranges.azimuth_deg), rng.uniform(*ranges.elevation_deg)])
    towards_sun = np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]) * np.cos(elevation)
    tint = rng.uniform(*ranges.tint, 3)
    return Sunlight(
        direction=_rounded(-towards_sun),
        sun=_rounded(tint * rng.uniform(*ranges.sun)),
        ambient=_rounded(tint * rng.uniform(*ranges.ambient)),
    )


def _view(
    rng: np.random.Generator,
    position: Sequence[float],
    aim: Sequence[float],
    up: Sequence[float],
    offset_m: float,
    fov_deg: tuple[float, float],
) -> CameraPlacement:
    return CameraPlacement(
        position=_rounded(position + rng.uniform(-offset_m, offset_m, 3)),
        aim=_rounded(aim + rng.uniform(-offset_m, offset_m, 3) / 3),
        up=_rounded(up),
        fov_deg=_rounded(rng.uniform(*fov_deg)),
    )
