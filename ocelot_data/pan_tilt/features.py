"""The arrays and columns of a `follow-face` dataset."""

from typing import Any

from ocelot_data.episode.features import Array, Column, Features

TASK = "follow-face"
_ARRAYS: dict[str, tuple[tuple[str | int, ...], str]] = {
    "pan_vel": (("N",), "float32"),
    "tilt_vel": (("N",), "float32"),
    "timestamp": (("N",), "float64"),
    "joint_pos": (("N", 2), "float32"),
    "executed_vel": (("N", 2), "float32"),
    "feedforward": (("N", 2), "float32"),
    "perturbed": (("N",), "bool"),
    "face_pos": (("N", "F", 3), "float32"),
    "face_px": (("N", "F", 2), "float32"),
    "face_box": (("N", "F", 4), "float32"),
    "intrinsics": ((3, 3), "float64"),
    "extrinsics": (("N", 4, 4), "float64"),
    "target": ((), "int64"),
}
"""Shape and dtype of each array, for N frames and F faces."""


def features(rig: dict[str, Any]) -> Features:
    """Return the features for a rig, given as a dataset records it. docs/dataset.md describes each array."""
    angles = Column(arrays=("joint_pos",), names=("pan", "tilt"), units=("rad", "rad"))
    rates: dict[str, Any] = {"names": ("pan_vel", "tilt_vel"), "units": ("rad/s", "rad/s")}
    arrays = {name: Array(shape=shape, dtype=dtype) for name, (shape, dtype) in _ARRAYS.items()}
    # Schema 1 files lack this array. In those, a target is always visible.
    arrays["target_visible"] = Array(shape=("N",), dtype="bool", stand_in="has_target")
    if rig.get("servo"):
        arrays["commanded_pos"] = arrays["joint_pos"]
    return Features(
        task=TASK,
        robot="ocelot_pan_tilt",
        rig=rig,
        rate_hz=rig["camera"]["rate_hz"],
        cameras={"head": rig["frame"]},
        arrays=arrays,
        state=angles.model_copy(update={"arrays": ("commanded_pos",)}) if rig.get("servo") else angles,
        action=Column(arrays=("pan_vel", "tilt_vel"), **rates),
        action_span=(-2, 2),
        extras={
            "timestamp": Column(arrays=("timestamp",), units=("s",)),
            "joint_pos": angles,
            "executed_vel": Column(arrays=("executed_vel",), **rates),
            "perturbed": Column(arrays=("perturbed",)),
            "has_target": Column(index="target"),
            "target_visible": Column(arrays=("target_visible",)),
            "target_px": Column(arrays=("face_px",), index="target", names=("x", "y"), units=("px",) * 2),
            "target_box": Column(
                arrays=("face_box",), index="target", names=("x0", "y0", "x1", "y1"), units=("px",) * 4
            ),
        },
        split_keys={"face_ids": "face", "background_ids": "background"},
        frame_counts=("target_frames", "idle_frames"),
        shares={"idle_share": ("idle_frames", "target_frames")},
        must_agree=("oracle",),
    )
