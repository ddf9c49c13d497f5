"""Running a scenario: the oracle, the kicks and the rollout loop."""
