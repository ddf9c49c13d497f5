"""The error for a fault that the robot's owner can fix."""


class RobotError(Exception):
    """A bad setting, input or device. The message is one line: the cause, then the remedy."""
