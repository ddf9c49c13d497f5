"""The camera and the servos."""
