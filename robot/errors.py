"""The error that the robot's code raises for a fault that its owner can mend."""


class RobotError(Exception):
    """A bad setting, input or device. The message is one line: the cause, then the way out."""
