"""The trackers' control law."""


def velocity(error_rad: float, kp: float, deadband_rad: float, cap: float) -> float:
    """One axis: `clamp(kp * error)` in rad/s, where an error inside the deadband is zero."""
    return min(max(kp * error_rad, -cap), cap) if abs(error_rad) > deadband_rad else 0.0
