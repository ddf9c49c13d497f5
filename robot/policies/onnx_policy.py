"""A trained policy in an ONNX file."""

from pathlib import Path

import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.errors import RobotError
from ocelot.robot.rig import Pair, Rig

COMMAND_BYTES = 128
_CONTRACT = f"inputs `frame` uint8 [1,H,W,3] and `command` uint8 [1,{COMMAND_BYTES}], output `action` [1,2]"


def encode_command(command: str) -> np.ndarray:
    """A command as a policy takes it: lower-case UTF-8 with single spaces, padded with zeros."""
    text = " ".join(command.lower().split()).encode()
    if len(text) > COMMAND_BYTES:
        raise RobotError(f"the command is {len(text)} bytes long; shorten it to {COMMAND_BYTES}")
    return np.frombuffer(text.ljust(COMMAND_BYTES, b"\0"), np.uint8).copy()


class OnnxPolicy:
    def __init__(self, path: Path, rig: Rig) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.reset("")
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
            shape = {each.name: each.shape for each in self._session.get_inputs()}["frame"]
            # A model that takes any size gets the rig's frames.
            width, height = (
                side if isinstance(side, int) else usual
                for side, usual in zip(shape[2:0:-1], rig.frame, strict=True)
            )
            self.view_size = width, height
            self.act(np.zeros((height, width, 3), np.uint8))
        except Exception as error:  # onnxruntime's errors share no narrower base
            cause = " ".join(str(error).split())
            raise RobotError(f"cannot run {path}: {cause}; give an ONNX file with {_CONTRACT}") from error
        if self.view_size != rig.frame:
            raise RobotError(
                f"{path} takes frames of {width}×{height}, and the rig's are {rig.frame[0]}×{rig.frame[1]}; "
                "set `rig:` as it was for the model's data"
            )

    def reset(self, command: str) -> None:
        self._command = encode_command(command)[None]
        self._frame: np.ndarray = np.empty(0)

    def act(self, view: np.ndarray) -> Pair:
        frame = resize(view, self.view_size)[None]
        # A model holds no state, so a still camera before a photo needs no second run.
        if not np.array_equal(frame, self._frame):
            (action,) = self._session.run(["action"], {"frame": frame, "command": self._command})
            pan, tilt = action[0].tolist()
            self._frame, self._action = frame, (pan, tilt)
        return self._action
