"""Pictures of a library, for checking its boxes, cut-outs and attributes by eye."""

import math
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from ocelot.simulation.following.assets.library import Asset, Kind, Library, plural
from ocelot_data.atomic import atomically
from ocelot_data.errors import InputError

_WIDTH, _CAPTION, _ROWS_PER_PAGE = 1600, 30, 10
_CELLS = {"background": (400, 150), "room": (_WIDTH, _WIDTH // 2)}
_BACKDROP = (134, 158, 150)


def _cell(asset: Asset, path: Path, size: tuple[int, int]) -> Image.Image:
    try:
        picture = Image.open(path).convert("RGBA")
    except OSError as error:
        raise InputError(f"{path} is not a readable picture; restore it or import it again") from error
    # Use one scale for all faces, so that a head of the wrong size stands out.
    scale = min((size[0] - 4) / max(picture.width, 256), size[1] / max(picture.height, 256))
    picture = picture.resize((math.ceil(picture.width * scale), math.ceil(picture.height * scale)))
    cell = Image.new("RGB", (size[0], size[1] + _CAPTION), _BACKDROP)
    left, top = (size[0] - picture.width) // 2, (size[1] - picture.height) // 2
    cell.paste(picture, (left, top), picture)
    pen, font = ImageDraw.Draw(cell), ImageFont.load_default(11)
    if asset.box:
        x0, y0, x1, y1 = (
            edge * scale + offset for edge, offset in zip(asset.box, (left, top) * 2, strict=True)
        )
        pen.rectangle((x0, y0, x1, y1), outline="yellow")
        pen.circle(((x0 + x1) / 2, (y0 + y1) / 2), 1, "yellow")
    name = str(asset.notes.get("photo", asset.id[:8]))[-20:]
    split = "every split" if asset.shared else asset.split
    claims = ", ".join(filter(None, [asset.name, *(key for key, has in asset.attributes.items() if has)]))
    pen.multiline_text((4, size[1]), f"{split}  {name}\n{claims}", "black", font, spacing=2)
    return cell


def _page(library: Library, assets: Sequence[Asset], size: tuple[int, int]) -> Image.Image:
    columns, height = _WIDTH // size[0], size[1] + _CAPTION
    page = Image.new("RGB", (_WIDTH, math.ceil(len(assets) / columns) * height), _BACKDROP)
    for index, asset in enumerate(assets):
        row, column = divmod(index, columns)
        page.paste(_cell(asset, library.path(asset.id), size), (column * size[0], row * height))
    return page


def draw_sheets(library: Library, kind: Kind, output: Path, limit: int | None = None) -> list[Path]:
    """Writes `output`, then `output-2` and so on if one page is not enough."""
    assets = [asset for asset in library.assets.values() if asset.kind == kind]
    assets = sorted(assets, key=lambda asset: str(asset.notes.get("photo")))[:limit]
    if not assets:
        raise InputError(f"the library has no {plural(kind)}; choose another --kind")
    encoding = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}.get(output.suffix.lower())
    if encoding is None:
        raise InputError(f"--output {output} must end in .png or .jpg")
    size = _CELLS.get(kind, (160, 160))
    per_page, paths = _WIDTH // size[0] * _ROWS_PER_PAGE, []
    for number, start in enumerate(range(0, len(assets), per_page), 1):
        paths.append(output.with_stem(f"{output.stem}-{number}") if start else output)
        try:
            with atomically(paths[-1]) as draft:
                _page(library, assets[start : start + per_page], size).save(draft, encoding, quality=85)
        except OSError as error:
            raise InputError(f"cannot write {paths[-1]}: {error.strerror}") from error
    return paths
