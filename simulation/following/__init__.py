"""The task `follow-face`: a pan-tilt camera follows the person whom a command describes."""
