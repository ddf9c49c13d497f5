"""Run under robosuite's own Python: `robosuite_lift.py STEPS FRAMES.npy` prints its steps a CPU-second."""

import os
import sys
import time

import numpy as np


def main(steps: int, frames: str) -> None:
    os.environ |= {"MUJOCO_GL": "egl", "LP_NUM_THREADS": "0", "OPENBLAS_NUM_THREADS": "1"}
    import robosuite

    cameras = ["agentview", "robot0_eye_in_hand"]
    views = {"camera_names": cameras, "camera_heights": 256, "camera_widths": 256}
    # After a hard reset, both cameras gave one stale picture, at a speed that meant nothing.
    env = robosuite.make("Lift", robots="Panda", control_freq=30, hard_reset=False, **views)
    env.reset()
    env.step(still := np.zeros(env.action_dim))
    started = time.process_time()
    for _ in range(steps):
        seen = env.step(still)[0]
    print(steps / (time.process_time() - started))
    np.save(frames, np.vstack([seen[f"{camera}_image"][::-1] for camera in cameras]))
    env.close()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
