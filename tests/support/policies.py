"""Policies as a user would write them, sound and otherwise."""

import os
import time

from ocelot.simulation.following.language.phrasebook import built_in


class Still:
    def reset(self, command):
        print("a policy may print")

    def act(self, view):
        assert view.shape == (480, 640, 3)
        return 0.0, 0.0


class Fussy:
    """Fails on commands to go slowly, in the way that $FAULT names."""

    view_size = (224, 224)

    def reset(self, command):
        fault = os.environ.get("FAULT")
        if fault == "always" or built_in().meaning(command) == ("slow", None):
            if fault == "hang":
                time.sleep(3600)
            elif fault == "crash":
                os.abort()
            elif fault:
                raise ValueError("too slow for me")

    def act(self, view):
        return 0.2, 0.0
