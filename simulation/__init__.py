"""Scenarios, the oracle, the engines and the worker that turns them into episodes."""
