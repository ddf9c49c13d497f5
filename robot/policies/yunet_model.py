"""Where YuNet's weights come from."""

from pathlib import Path

from ocelot.robot.errors import RobotError

REPOSITORY, FILE = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"


def fetch_model() -> Path:
    """The file in Hugging Face's cache. The hub is asked only if it is not there yet."""
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(REPOSITORY, FILE)
        return Path(cached if isinstance(cached, str) else hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # the client lets through those of its HTTP library, which vary by version
        raise RobotError(
            f"cannot download YuNet: {error}; get {FILE} from {REPOSITORY} and name it with --detector"
        ) from error
