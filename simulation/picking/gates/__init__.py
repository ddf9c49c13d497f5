"""The gates of `pick-place`. They read only what is stored, so they need no MuJoCo."""
