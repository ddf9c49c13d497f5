"""The gates (quality checks) of `pick-place`. They read only stored data, so they need no MuJoCo."""
