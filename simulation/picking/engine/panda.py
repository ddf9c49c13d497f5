"""Franka's own model of the Panda, converted into the cache on first use."""

import hashlib
import os
import zipfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ocelot.simulation.cache import cache_folder
from ocelot.simulation.picking.engine import INSTALL
from ocelot_data.atomic import atomically
from ocelot_data.errors import InputError

VARIABLE = "OCELOT_PANDA"
"""Names the converted model in a container, which lacks the publisher's package."""
_PACKAGE = "example-robot-data"
_DESCRIPTION = "cmeel.prefix/share/example-robot-data/robots/panda_description"
_KEPT_SHARE, _KEPT_OF_BASE, _FEWEST_TRIANGLES = 0.07, 0.2, 150
"""Of each part of a mesh. Drawing time goes with the triangles, but the fixed camera draws the base once."""


@dataclass(frozen=True)
class Part:
    """The triangles of a link that have one colour, in the link's frame."""

    link: str
    rgb: list[float]
    vertices: np.ndarray
    faces: np.ndarray
    is_pad: bool
    """Whether it is the face of a finger that touches what is grasped."""


@dataclass(frozen=True)
class Panda:
    file: Path
    digest: str
    """Of the publisher's files."""
    urdf: str
    """Without its visuals, which `parts` replace."""
    hulls: dict[str, bytes]
    """The STL files that the URDF names."""
    parts: list[Part]


def load_panda() -> Panda:
    if given := os.environ.get(VARIABLE):
        return _read(Path(given))
    try:
        package = metadata.distribution(_PACKAGE)
    except metadata.PackageNotFoundError:
        raise InputError(f"`pick-place` needs the Panda's model, from {_PACKAGE}; {INSTALL}") from None
    converter = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]
    file = cache_folder() / f"panda-{package.version}-{converter}.npz"
    # A zip file has checksums, so a damaged one is found here and made again.
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return _read(file)
    arrays = _convert(Path(str(package.locate_file(_DESCRIPTION))))
    try:
        with atomically(file) as draft, draft.open("wb") as stream:
            np.savez(stream, **arrays)
    except OSError as error:
        raise InputError(
            f"cannot write the arm's model to {file.parent} ({error.strerror}); set OCELOT_CACHE to a folder"
        ) from error
    return _read(file)


@cache
def _read(file: Path) -> Panda:
    with file.open("rb") as stream, np.load(stream) as stored:
        listed = enumerate(zip(stored["links"].tolist(), stored["rgb"].tolist(), stored["pads"], strict=True))
        return Panda(
            file,
            str(stored["digest"]),
            str(stored["urdf"]),
            {name: stored[name].tobytes() for name in stored if name.endswith(".stl")},
            [
                Part(link, rgb, stored[f"vertices{n}"], stored[f"faces{n}"], pad)
                for n, (link, rgb, pad) in listed
            ],
        )


def _convert(folder: Path) -> dict[str, Any]:
    sources = [folder / "urdf/panda.urdf", *sorted(folder.glob("meshes/*/*"))]
    if not sources[0].is_file():
        raise InputError(f"{_PACKAGE} has no {sources[0]}; {INSTALL}")
    robot, parts, arrays = ElementTree.parse(sources[0]).getroot(), [], dict[str, Any]()
    for link in robot.iter("link"):
        for visual in link.findall("visual"):
            parts += _parts(folder, link.attrib["name"], visual)
            link.remove(visual)
    for mesh in robot.iter("mesh"):
        mesh.set("filename", name := Path(mesh.attrib["filename"]).name)
        arrays[name] = np.fromfile(folder / "meshes/collision" / name, np.uint8)
    # Or MuJoCo merges the hand into the last link.
    ElementTree.SubElement(ElementTree.SubElement(robot, "mujoco"), "compiler", fusestatic="false")
    for number, part in enumerate(parts):
        arrays |= {f"vertices{number}": part.vertices, f"faces{number}": part.faces}
    return arrays | {
        "digest": hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:32],
        "urdf": ElementTree.tostring(robot, "unicode"),
        "links": [part.link for part in parts],
        "rgb": [part.rgb for part in parts],
        "pads": [part.is_pad for part in parts],
    }


def _parts(folder: Path, link: str, visual: ElementTree.Element) -> list[Part]:
    try:
        import collada  # noqa: F401  (trimesh reads DAE files with it)
        import fast_simplification
        import trimesh
    except ImportError as error:
        raise InputError(f"converting the Panda's model needs {error.name}; {INSTALL}") from error

    name = Path(next(visual.iter("mesh")).attrib["filename"]).name
    origin = next(visual.iter("origin"), ElementTree.Element("origin"))
    rpy, xyz = ([float(n) for n in origin.get(key, "0 0 0").split()] for key in ("rpy", "xyz"))
    pieces: dict[tuple[tuple[int, ...], bool], list[trimesh.Trimesh]] = defaultdict(list)
    meshes: Any = trimesh.load_scene(folder / "meshes/visual" / name).dump()
    for mesh in meshes:
        rgb, plain = tuple(mesh.visual.material.main_color[:3]), trimesh.Trimesh(mesh.vertices, mesh.faces)
        if "finger" in link:
            # The fingers keep every triangle, as the wrist camera is close to them. Their pads are up to
            # 0.1 mm off the plane of the tracks, which seen at a grazing angle is over a millimetre of depth.
            plain.vertices[np.abs(plain.vertices[:, 1]) < 2e-4, 1] = 0
            on_pad = ~plain.triangles[..., 1].any(axis=1)
            for is_pad in np.unique(on_pad).tolist():
                pieces[rgb, is_pad].append(trimesh.Trimesh(plain.vertices, plain.faces[on_pad == is_pad]))
            continue
        share = _KEPT_OF_BASE if link.endswith("link0") else _KEPT_SHARE
        if (count := max(_FEWEST_TRIANGLES, int(share * len(plain.faces)))) < len(plain.faces):
            plain = trimesh.Trimesh(
                *fast_simplification.simplify(plain.vertices, plain.faces, target_count=count)
            )
        pieces[rgb, False].append(plain)
    placement = trimesh.transformations.compose_matrix(angles=rpy, translate=xyz)
    joined: Any = {
        key: trimesh.util.concatenate(some).apply_transform(placement) for key, some in pieces.items()
    }
    return [
        Part(
            link, [level / 255 for level in rgb], mesh.vertices.astype("f4"), mesh.faces.astype("i4"), is_pad
        )
        for (rgb, is_pad), mesh in joined.items()
    ]
