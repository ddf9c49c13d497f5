"""Models small enough to work out by hand."""

import json

import onnx

# Turns back to the centre, at 1 rad/s for each rad.
HOMING = """
<ir_version: 8, opset_import: ["": 17]>
homing (uint8[1,224,224,3] frame, uint8[1,128] command, float[1,2] state) => (float[1,2] action) {
    action = Neg(state)
}"""

# The same for one step, then at a half and at a quarter of that.
HOMING_CHUNK = """
<ir_version: 8, opset_import: ["": 17]>
homing (uint8[1,224,224,3] frame, uint8[1,128] command, float[1,2] state) => (float[1,3,2] action)
<float[1,3,1] gains = {-1, -0.5, -0.25}> {
    action = Mul(gains, state)
}"""


def save_model(text, folder):
    onnx.save(onnx.parser.parse_model(text), folder / "model.onnx")
    return str(folder / "model.onnx")


def described_checkpoint(folder, cameras=None, state=2, action=2, rename=None, learnt=None, **config):
    """The files that say what a LeRobot checkpoint takes, with no model. `learnt` gives its data's sizes."""
    inputs = {
        f"observation.images.{name}": shape for name, shape in (cameras or {"head": [3, 224, 224]}).items()
    }
    inputs["observation.state"] = [state]
    config |= {
        "input_features": {name: {"shape": shape} for name, shape in inputs.items()},
        "output_features": {"action": {"shape": [action]}},
    }
    steps = [{"config": {"rename_map": rename or {}}}, {"config": {}, "state_file": "statistics.safetensors"}]
    header = json.dumps({f"{name}.mean": {"shape": shape} for name, shape in (learnt or {}).items()}).encode()
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "policy_preprocessor.json").write_text(json.dumps({"steps": steps}))
    (folder / "statistics.safetensors").write_bytes(len(header).to_bytes(8, "little") + header)
    (folder / "model.safetensors").write_bytes(b"weights")
    return folder
