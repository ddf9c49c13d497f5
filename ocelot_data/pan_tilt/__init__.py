"""The pan-tilt robot's arrays, servos and oracle.

They are here, and not in the simulation, because the reader runs the oracle again for action chunks.
"""
