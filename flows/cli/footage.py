"""`ocelot footage`: libraries of real photos and videos, and `ocelot evaluate` on them."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ocelot.flows.cli._display import progress_bar

if TYPE_CHECKING:
    from ocelot.simulation.task import Scores

app = typer.Typer()
footage = typer.Typer(help="Make libraries of real photos and videos.", no_args_is_help=True)
app.add_typer(footage, name="footage")
_FLAGS_THAT_APPLY = ("driver", "config", "task", "workers")


@footage.command()
def add(
    pictures: Annotated[Path, typer.Argument(help="A photo, a video, a bag, or a folder of them.")],
    library: Annotated[Path, typer.Argument(help="The library's folder; made if it is new.")],
    detector: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.onnx",
            help="The YuNet model that finds the faces which no faces.json gives.",
            show_default="downloaded once",
        ),
    ] = None,
    split: Annotated[
        Literal["train", "val", "test"] | None,
        typer.Option(help="The split of all these files.", show_default="eight in ten go to train"),
    ] = None,
    nobody: Annotated[
        bool | None,
        typer.Option(
            "--nobody/--somebody", help="Vouch that files without a face show no person, or take that back."
        ),
    ] = None,
    topic: Annotated[str, typer.Option(help="The images to take from a bag.")] = "/camera/image_raw",
) -> None:
    """Import photos, videos and bags, with the boxes of their faces."""
    from ocelot.simulation.following.footage.importer.importing import add_footage
    from ocelot.simulation.following.footage.library import FootageLibrary
    from ocelot_data.errors import InputError

    imported = add_footage(pictures, library, detector, progress_bar, split, nobody, topic)
    for name, reason in imported.skipped.items():
        print(f"skipped {name}: {reason}")
    for remark in imported.remarks:
        print(remark)
    if not imported.added and not imported.known:
        raise InputError(f"nothing in {pictures} is a usable photo or video; the reasons are listed above")
    added, known, skipped = len(imported.added), len(imported.known), len(imported.skipped)
    print(f"{library}: {added} added, {known} already there, {skipped} skipped")
    print(FootageLibrary.open(library).holdings())


def evaluate_on_footage(
    library: Path, flags: dict[str, Any], command: str | None, video: Path | None, split: str | None
) -> "Scores":
    """Run `ocelot evaluate --footage`. `flags` holds that command's flags, keyed by setting name."""
    from ocelot.simulation.following.footage.evaluation import evaluate_footage
    from ocelot.simulation.following.recipe import FollowingRecipe
    from ocelot.simulation.settings import load_settings
    from ocelot_data.errors import InputError

    for name, value in flags.items():
        if value is not None and name not in _FLAGS_THAT_APPLY:
            raise InputError(f"--{name} applies to simulated scenes, not to --footage; leave it out")
    settings = load_settings(**flags)
    if not isinstance(settings.recipe, FollowingRecipe):
        raise InputError(f"the task `{settings.task}` cannot be scored on footage; give --task follow-face")
    if settings.runs_user_code:
        # Let the policy's module be imported from the working folder, as simulation workers do.
        sys.path.insert(0, str(Path.cwd()))
    scores = evaluate_footage(
        library, settings.recipe, settings.worker_count, command, video, progress_bar, split
    )
    for name, reason in scores.left_out:
        print(f"left out {name}: {reason}", file=sys.stderr)
    return scores
