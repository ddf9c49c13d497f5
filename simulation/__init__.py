"""Robot tasks, their simulators, and the worker that records episodes.

Each task has an oracle: a scripted controller that reads the simulator's true state. Its actions are the
training labels. Each task also has gates: quality checks that a dataset must pass before it is published.
"""
