"""A trained policy in an ONNX file."""

from pathlib import Path

import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.commands import COMMAND_BYTES, encode_command
from ocelot.robot.errors import RobotError
from ocelot.robot.policies.player import as_chunk
from ocelot.robot.rig import STILL, Pair, Rig

_CONTRACT = (
    f"inputs `frame` uint8 [1,H,W,3], `command` uint8 [1,{COMMAND_BYTES}] and perhaps `state` float32 [1,2], "
    "and the output `action` [1,2] or [1,steps,2]"
)


class OnnxPolicy:
    def __init__(self, path: Path, rig: Rig) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.reset("")
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
            shapes = {each.name: each.shape for each in self._session.get_inputs()}
            shape, self.takes_joint_pos = shapes["frame"], "state" in shapes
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
        self._seen: dict[str, np.ndarray] = {}

    def act(self, view: np.ndarray, joint_pos: Pair = STILL) -> Pair | np.ndarray:
        seen = {"frame": resize(view, self.view_size)[None]}
        if self.takes_joint_pos:
            seen["state"] = np.array([joint_pos], np.float32)
        # The model is stateless, so reuse the last action if the inputs have not changed.
        if not (self._seen and all(np.array_equal(seen[name], self._seen[name]) for name in seen)):
            (action,) = self._session.run(["action"], seen | {"command": self._command})
            chunk = as_chunk(action[0])
            self._seen, self._action = seen, tuple(chunk[0].tolist()) if action.ndim == 2 else chunk
        return self._action
