"""Flags shared by several commands. A flag that is omitted does not override its setting."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

# Numbers are declared as text, so that flags and the settings file get the same parsing and error messages.
Config = Annotated[
    Path | None, Option(metavar="FILE", help="Settings file.", show_default="params.yaml, if there")
]
Task = Annotated[
    str | None,
    Option(metavar="follow-face|pick-place|module:Class", help="The robot task.", show_default="follow-face"),
]
OwnTask = Annotated[
    str | None, Option("--task", metavar="module:Class", help="The dataset's task, if it is your own.")
]
Episodes = Annotated[str | None, Option(metavar="N", help="How many episodes.")]
Seconds = Annotated[str | None, Option(metavar="T", help="Length of an episode; for pick-place, its limit.")]
Seed = Annotated[str | None, Option(metavar="S", help="Another seed gives other scenes.")]
WorkerCount = Annotated[
    str | None, Option(metavar="W", help="How many workers.", show_default="one for each core")
]
EngineChoice = Annotated[str | None, Option(metavar="planar|gazebo", help="What draws the frames.")]
Runner = Annotated[str | None, Option(metavar="process|docker", help="Where the workers run.")]
Frames = Annotated[str | None, Option(metavar="raw|jpeg", help="How frames are stored.")]
Assets = Annotated[
    list[str] | None, Option(metavar="DIR", help="An asset library, or `builtin`. Repeat to mix.")
]
Footage = Annotated[
    str | None, Option(metavar="LIBRARY", help="Make the episodes from real photos and videos.")
]
Driver = Annotated[str | None, Option(metavar="POLICY", help="Let a policy drive while the oracle labels.")]
Labels = Annotated[
    str | None, Option(metavar="A,B", help="Only these kinds of episode, such as track,search.")
]
Wordings = Annotated[str | None, Option(metavar="FILE", help="Your own commands, in any language.")]
Gpu = Annotated[bool | None, Option("--gpu", help="Pass the GPUs through to Docker workers.")]
RemoteName = Annotated[
    str | None, Option(metavar="NAME", help="A DVC remote.", show_default="the default one")
]
Video = Annotated[Path | None, Option(metavar="FILE.mp4", help="Write an annotated video.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
DatasetPath = Annotated[Path, Argument(metavar="DATASET", help="The dataset's folder.")]
