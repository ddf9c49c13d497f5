"""The robot's parameters: one validated model a node."""

from pydantic import BaseModel, ConfigDict, Field

from robot import rig


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class TrackerSettings(Settings):
    enabled: bool = True
    policy: str = Field("haar", min_length=1)
    command: str = "track the face"
    kp_pan: float = Field(3.0, ge=0, le=rig.RATE_HZ)
    kp_tilt: float = Field(3.0, ge=0, le=rig.RATE_HZ)
    deadband: float = Field(0.01, ge=0, le=0.4)
    max_velocity: float = Field(1.5, gt=0, le=rig.PAN.max_velocity)
    min_neighbors: int = Field(3, ge=1, le=50)
    min_face_size: int = Field(30, ge=20, le=rig.CAMERA.height)
