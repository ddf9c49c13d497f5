"""The task `pick-place`: a Franka Panda puts the object that a command names where the command says."""
