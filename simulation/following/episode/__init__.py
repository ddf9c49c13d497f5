"""Running a scenario: the rollout loop, the kicks, and what drives and records it."""
