"""A trained policy in an ONNX file."""

from pathlib import Path

import numpy as np

from robot.camera import FRAME_SIZE, resize
from robot.errors import RobotError
from robot.rig import Pair

COMMAND_BYTES = 128
_CONTRACT = (
    f"inputs `frame` uint8 [1,224,224,3] and `command` uint8 [1,{COMMAND_BYTES}], output `action` [1,2]"
)


def encode_command(command: str) -> np.ndarray:
    """A command as a policy takes it: lower-case UTF-8 with single spaces, padded with zeros."""
    text = " ".join(command.lower().split()).encode()
    if len(text) > COMMAND_BYTES:
        raise RobotError(f"the command is {len(text)} bytes long; shorten it to {COMMAND_BYTES}")
    return np.frombuffer(text.ljust(COMMAND_BYTES, b"\0"), np.uint8).copy()


class OnnxPolicy:
    view_size = FRAME_SIZE

    def __init__(self, path: Path) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.reset("")
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
            self.act(np.zeros((*FRAME_SIZE, 3), np.uint8))
        except Exception as error:  # onnxruntime's errors share no narrower base
            cause = " ".join(str(error).split())
            raise RobotError(f"cannot run {path}: {cause}; give an ONNX file with {_CONTRACT}") from error

    def reset(self, command: str) -> None:
        self._command = encode_command(command)[None]

    def act(self, view: np.ndarray) -> Pair:
        (action,) = self._session.run(["action"], {"frame": resize(view)[None], "command": self._command})
        pan, tilt = action[0].tolist()
        return pan, tilt
