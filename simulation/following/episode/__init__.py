"""Running a scenario: the rollout loop, kicks (deliberate camera perturbations), and recording."""
