"""`ocelot assets`: libraries of faces and backgrounds."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from ocelot.flows.cli._display import progress_bar

app = typer.Typer()
assets = typer.Typer(help="Make and inspect libraries of faces and backgrounds.", no_args_is_help=True)
app.add_typer(assets, name="assets")
_Detector = Annotated[
    str | None,
    typer.Option(
        help="Find faces with YuNet: its ONNX file, or yunet to download it once.",
        show_default="Haar cascades",
    ),
]


@assets.command()
def add(
    photos: Annotated[Path, typer.Argument(help="A folder of photos; its subfolders are read too.")],
    library: Annotated[Path, typer.Argument(help="The library's folder; made if it is new.")],
    kind: Annotated[Literal["face", "background"], typer.Option(help="What the photos show.")] = "face",
    attributes: Annotated[
        Path | None,
        typer.Option(
            help="A CSV or Excel sheet of what is true of each face.", show_default="PHOTOS/attributes.*"
        ),
    ] = None,
    detector: _Detector = None,
    strangers: Annotated[
        bool, typer.Option("--strangers", help="The photos without a name show nobody whom you name.")
    ] = False,
) -> None:
    """Import photos into a library."""
    from ocelot.simulation.following.assets.importer.importing import add_photos
    from ocelot.simulation.following.assets.summary import holdings
    from ocelot_data.errors import InputError

    outcome = add_photos(photos, library, kind, attributes, progress_bar, detector, strangers)
    for name, reason in outcome.skipped.items():
        print(f"skipped {name}: {reason}")
    for name in outcome.unmatched:
        print(f"the attributes name {name}, which is not among the photos")
    for asset in outcome.moved:
        print(f"moved {asset.notes.get('photo')} to {asset.split}; earlier datasets hold it in another split")
    if outcome.guessed_western:
        print('read the sheet as Windows-1252; if a letter below is wrong, save it as .xlsx or "CSV UTF-8"')
    if not any(asset.kind == kind for asset in outcome.assets):
        raise InputError(f"no file in {photos} is a usable {kind} photo; the reasons are listed above")
    added, known, skipped = len(outcome.added), len(outcome.known), len(outcome.skipped)
    print(f"{library}: {added} added, {known} already there, {skipped} skipped")
    print(*holdings(outcome.assets), sep="\n")


@assets.command()
def room(
    source: Annotated[
        Path, typer.Argument(help="A 360° photo, a panorama, a video, a bag, or a folder of photos.")
    ],
    library: Annotated[Path, typer.Argument(help="The library's folder; made if it is new.")],
    fov: Annotated[
        float | None,
        typer.Option(min=90, max=360, help="A panorama's width in degrees.", show_default="from its shape"),
    ] = None,
    split: Annotated[
        Literal["train", "val", "test"] | None,
        typer.Option(help="Keep the room to one split.", show_default="every split", case_sensitive=False),
    ] = None,
    erase_faces: Annotated[
        bool, typer.Option("--erase-faces", help="Paint out clear faces too, as in pictures on the walls.")
    ] = False,
    detector: _Detector = None,
    topic: Annotated[str, typer.Option(help="A bag's image topic.")] = "/camera/image_raw",
    config: Annotated[
        Path | None, typer.Option(help="The settings file with a bag's rig.", show_default="params.yaml")
    ] = None,
) -> None:
    """Import one empty room, to be the whole surroundings of scenes."""
    from ocelot.simulation.following.assets.rooms.importing import RoomOptions, add_room
    from ocelot.simulation.following.assets.summary import holdings

    options = RoomOptions(fov, split, erase_faces, detector, topic, config)
    print(*holdings(add_room(source, library, options, print, progress_bar)), sep="\n")
    print(f"check that nobody is in it: ocelot assets show {shlex.quote(str(library))} --kind room")


@assets.command()
def fetch(
    folder: Annotated[Path, typer.Argument(help="Where to put the photos.")] = Path("portraits"),
    url: Annotated[
        str | None, typer.Option(help="A copy of the .tar.gz archive; the checksum is the same.")
    ] = None,
) -> None:
    """Download 200 CC0 portraits of people who do not exist."""
    from ocelot.simulation.following.assets.portraits import fetching

    done = "downloaded to" if fetching.fetch(folder, url) else "are already in"
    print(f"{len(fetching.PORTRAITS.files)} portraits {done} {folder} (faker-js/assets-person-portrait, CC0)")
    print(f"next: ocelot assets add {folder} LIBRARY")


@assets.command()
def generate(
    folder: Annotated[Path, typer.Argument(help="Where to put the photos; those already there are kept.")],
    model: Annotated[str, typer.Option(help="The service's name for its image model.")],
    count: Annotated[
        int, typer.Option(min=1, max=10_000, help="Pictures in all; each is one paid request.")
    ] = 20,
    seed: int = 0,
    size: str = "1024x1024",
    base_url: Annotated[str | None, typer.Option(help="The API's address, if it is not OpenAI's.")] = None,
    workers: Annotated[int, typer.Option(min=1, max=32, help="Requests at a time.")] = 4,
) -> None:
    """Render varied portraits through an OpenAI-compatible image API."""
    from ocelot.simulation.following.assets.portraits import generating

    api = generating.ImageApi(model, size, base_url)
    result = generating.generate(folder, api, count, seed, workers, progress_bar)
    for name in result.refused:
        print(f"refused {name}: the service objects to its description")
    print(f"{folder}: {result.made} made, {result.existing} already there, {len(result.refused)} refused")
    sheet = folder / generating.SHEET_NAME
    print(f"check the pictures against {sheet}, which says what was asked for")
    print(f"next: ocelot assets add {folder} LIBRARY --attributes {sheet}")


@assets.command()
def show(
    library: Annotated[str, typer.Argument(help='A library\'s folder, or "builtin".')] = "builtin",
    kind: Literal[
        "face", "background", "room", "body", "furniture", "distractor", "floor", "ceiling"
    ] = "face",
    output: Annotated[Path, typer.Option(help="A PNG or JPEG; further pages are numbered.")] = Path(
        "assets.png"
    ),
    limit: Annotated[int | None, typer.Option(min=1, help="Draw only this many.")] = None,
) -> None:
    """Draw a contact sheet with each face's box, split and attributes."""
    from ocelot.simulation.following.assets.contact_sheet import draw_sheets
    from ocelot.simulation.following.assets.sources import open_alone
    from ocelot.simulation.following.assets.summary import holdings

    held = open_alone(library)
    pages = draw_sheets(held, kind, output, limit)
    print(*holdings(held.assets.values()), sep="\n")
    print("wrote", *pages)
