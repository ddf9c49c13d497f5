"""The task `follow-face`: a pan-tilt camera follows the person whom a command describes.

A label is a kind of episode, such as `track` or `search`. A scenario is the full plan of one episode. A kick
is a perturbation that turns the camera away, so that the data shows the oracle recovering. Twins are episodes
that share a scene but have different commands and targets, so that a policy must use the command.
"""
