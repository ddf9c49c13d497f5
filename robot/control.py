"""The control law that the oracle and the robot's tracker share."""


def velocity(error_rad: float, kp: float, deadband_rad: float, cap: float, feedforward: float = 0.0) -> float:
    """One axis: `clamp(kp * error + feedforward)` in rad/s, where an error inside the deadband is zero."""
    correction = kp * error_rad if abs(error_rad) > deadband_rad else 0.0
    return min(max(correction + feedforward, -cap), cap)
