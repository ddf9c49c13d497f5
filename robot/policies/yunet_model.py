"""Where YuNet's weights come from. Run as a module, it downloads them and prints their path."""

import os
import sys
from pathlib import Path

from ocelot.robot.errors import RobotError

REPOSITORY, FILE = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"


def detector_file(detector: str) -> Path:
    """The file that a `detector` setting names: itself, or Hugging Face's for `yunet`."""
    if not detector:
        raise RobotError("the detector's name is empty; give yunet or the path of YuNet's .onnx file")
    # A shell leaves the ~ of `yunet:~/FILE` alone. Path.expanduser raises for an unknown user.
    return fetch_model() if detector.lower() == "yunet" else Path(os.path.expanduser(detector))  # noqa: PTH111


def fetch_model() -> Path:
    """`$OCELOT_YUNET`, else the file in Hugging Face's cache. The hub is asked only if that lacks it."""
    if named := os.environ.get("OCELOT_YUNET"):
        return Path(named)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # the client reads it on import
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(REPOSITORY, FILE)
        # The model is public, so the user's token is not sent.
        return Path(cached if isinstance(cached, str) else hf_hub_download(REPOSITORY, FILE, token=False))
    except Exception as error:  # The client raises its HTTP library's exceptions, which vary by version.
        cause = " ".join(str(error.__cause__ or error).partition("\n")[0].split()).rstrip(".")
        raise RobotError(
            f"cannot download YuNet from Hugging Face ({cause}); get {FILE} from {REPOSITORY} there, and "
            "name it with --detector FILE.onnx, yunet:FILE.onnx or the robot's `detector`; "
            "under Compose, run `docker compose run --rm fetch-yunet`"
        ) from error


if __name__ == "__main__":
    try:
        print(fetch_model())
    except RobotError as failure:
        print(f"error: {failure}", file=sys.stderr)
        sys.exit(2)
