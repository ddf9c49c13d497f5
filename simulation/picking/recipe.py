"""The settings of `pick-place`, with the ranges of its domain randomisation that a user may change."""

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from ocelot.robot.config.model import Model
from ocelot.simulation.task import ANY_CASE, Recipe, Span, between

Shape = Literal["cube", "can", "mug"]
SHAPES: tuple[Shape, ...] = get_args(Shape)
ORACLE = "oracle"
_Side = Annotated[int, Field(ge=64, le=2048)]


def _listed(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _unique_in_order(shapes: tuple[Shape, ...]) -> tuple[Shape, ...]:
    return tuple(shape for shape in SHAPES if shape in shapes)


class ObjectRanges(Model):
    count: Annotated[tuple[int, int], between(1, 4)] = (1, 4)
    shapes: Annotated[
        tuple[Annotated[Shape, ANY_CASE], ...],
        BeforeValidator(_listed),
        Field(min_length=1),
        AfterValidator(_unique_in_order),
    ] = SHAPES
    mass_kg: Annotated[Span, between(0.01, 2)] = (0.03, 0.3)
    friction: Annotated[Span, between(0, 2)] = (0.5, 1.2)


class PlaceRanges(Model):
    count: Annotated[tuple[int, int], between(1, 3)] = (1, 3)


class LightingRanges(Model):
    """The limits keep a colour from clipping or darkening into another name."""

    azimuth_deg: Annotated[Span, between(-360, 360)] = (0.0, 360.0)
    elevation_deg: Annotated[Span, between(10, 90)] = (40.0, 80.0)
    sun: Annotated[Span, between(0, 0.7)] = (0.4, 0.65)
    ambient: Annotated[Span, between(0.25, 0.6)] = (0.42, 0.58)
    tint: Annotated[Span, between(0.8, 1)] = (0.88, 1.0)


class CameraRanges(Model):
    size: tuple[_Side, _Side] = Field(default=(256, 256), description="Width and height of both cameras")
    high_offset_m: float = Field(default=0.06, ge=0, le=0.15, description="Of cam_high, along each axis")
    wrist_offset_m: float = Field(default=0.004, ge=0, le=0.01, description="Of cam_wrist, along each axis")
    shadows: bool = False
    antialiasing: bool = False


class PickingRecipe(Recipe):
    seconds: float = Field(default=15.0, ge=0.2, le=600, description="An episode's time limit")
    twins: bool = Field(default=True, description="Repeat some scenes under another command")
    misses: float = Field(default=0.2, ge=0, le=1, description="The share with a missed grasp and a recovery")
    failures: Annotated[Literal["redraw", "keep"], ANY_CASE] = Field(
        default="redraw", description="If the oracle fails: draw another scene, or keep the episode, marked"
    )
    driver: Annotated[str, AfterValidator(lambda name: ORACLE if name.lower() == ORACLE else name)] = Field(
        default=ORACLE, description="The policy to evaluate: oracle, a LeRobot checkpoint or module:name"
    )
    objects: ObjectRanges = ObjectRanges()
    places: PlaceRanges = PlaceRanges()
    lighting: LightingRanges = LightingRanges()
    cameras: CameraRanges = CameraRanges()
