"""Generates portraits with an OpenAI-compatible image API. Pictures already on disk are skipped."""

import base64
import csv
import io
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import httpx
from PIL import Image

from ocelot.simulation.following.assets.importer.sheets import read_text
from ocelot.simulation.following.assets.portraits.prompts import Description, describe
from ocelot_data.atomic import atomically
from ocelot_data.errors import InputError
from ocelot_data.progress import Progress, unwatched

SHEET_NAME = "descriptions.csv"
_CONTENT_REFUSALS = ("moderation_blocked", "content_policy_violation")
_RESUME = "the pictures so far are kept, and the same command resumes"


@dataclass(frozen=True)
class Generated:
    made: int
    existing: int
    refused: list[str]


class ImageApi:
    """The key is `OPENAI_API_KEY`. A server named by `base_url` or `OPENAI_BASE_URL` may do without."""

    def __init__(self, model: str, size: str, base_url: str | None) -> None:
        try:
            import openai
        except ImportError as error:
            raise InputError(
                "this needs the openai package; install Ocelot with its `generate` extra"
            ) from error
        key = os.environ.get("OPENAI_API_KEY")
        if not (key or base_url or os.environ.get("OPENAI_BASE_URL")):
            raise InputError("set OPENAI_API_KEY, or name a server of your own with --base-url")
        self._client = openai.OpenAI(api_key=key or "no-key", base_url=base_url, max_retries=4)
        self._model, self._size = model, size

    def render(self, prompt: str) -> Image.Image | None:
        """Return the picture, or None if the service's content filter rejects the prompt."""
        import openai

        try:
            answer = self._client.images.generate(model=self._model, prompt=prompt, size=self._size, n=1)
            (item,) = answer.data or []
            if item.b64_json:
                data = base64.b64decode(item.b64_json)
            else:  # Fetch without the API key, because this may be another host.
                data = (
                    httpx.get(item.url or "", timeout=120, follow_redirects=True).raise_for_status().content
                )
            picture = Image.open(io.BytesIO(data))
            return picture.convert("RGBA" if picture.has_transparency_data else "RGB")
        except (openai.OpenAIError, httpx.HTTPError) as error:
            if getattr(error, "code", None) in _CONTENT_REFUSALS:
                return None
            cause = " ".join(str(error).replace(self._client.api_key, "[key]").split())[:300]
            raise InputError(f"{self._client.base_url} failed ({cause}); {_RESUME}") from error
        except (AttributeError, ValueError, OSError) as error:
            raise InputError(f"{self._client.base_url} answered with no picture; {_RESUME}") from error


def _append_to_sheet(sheet: Path, descriptions: list[Description]) -> None:
    """Appends the descriptions that the sheet lacks, so that the user's corrections stay."""
    text, encoding = read_text(sheet) if sheet.exists() else ("", "utf-8")
    rows = io.StringIO()
    first = text.partition("\n")[0]
    writer = csv.writer(rows, delimiter=max(",;\t", key=first.count), lineterminator="\n")
    if not text:
        writer.writerow(["file", *descriptions[0].attributes, "notes"])
    for item in descriptions:
        if item.name not in text:
            answers = ("yes" if has else "no" for has in item.attributes.values())
            writer.writerow([f"{item.name}.png", *answers, item.text])
    with atomically(sheet) as draft:
        draft.write_bytes(((text.rstrip("\r\n") + "\n" if text else "") + rows.getvalue()).encode(encoding))


def generate(
    folder: Path,
    api: ImageApi,
    count: int,
    seed: int,
    workers: int,
    progress: Progress = unwatched,
) -> Generated:
    descriptions = [describe(seed, index) for index in range(count)]
    wanted = [item for item in descriptions if not (folder / f"{item.name}.png").exists()]
    stop = threading.Event()

    def render(item: Description) -> bool:
        try:
            if stop.is_set() or (picture := api.render(item.text)) is None:
                return False
            with atomically(folder / f"{item.name}.png") as draft:
                picture.save(draft, "PNG")
            return True
        except BaseException:
            stop.set()
            raise

    try:
        _append_to_sheet(folder / SHEET_NAME, descriptions)
        with ThreadPoolExecutor(workers) as pool:
            try:
                done = list(progress(pool.map(render, wanted), len(wanted)))
            finally:
                stop.set()  # on Ctrl-C, requests under way are saved and no more are sent
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    refused = [item.name for item, made in zip(wanted, done, strict=True) if not made]
    return Generated(sum(done), count - len(wanted), refused)
