"""Policies, which turn camera views into pan and tilt velocities."""
