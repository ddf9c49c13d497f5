"""Steps a second of the Gymnasium environment on one core, under the oracle's actions, resets included.

python -m benchmarks.environment EPISODES [FollowFace-v0|PickPlace-v0]
"""

import sys
import time

import cv2
import gymnasium

if __name__ == "__main__":
    cv2.setNumThreads(0)
    name = sys.argv[2] if sys.argv[2:] else "FollowFace-v0"
    with gymnasium.make(f"ocelot:ocelot/{name}") as env:
        steps, resetting_s, started = 0, 0.0, time.process_time()
        for episode in range(episodes := int(sys.argv[1])):
            before, ended = time.process_time(), False
            _, info = env.reset(seed=episode)
            resetting_s += time.process_time() - before
            while not ended:
                _, _, terminated, truncated, info = env.step(info["oracle_action"])
                ended = terminated or truncated
                steps += 1
        seconds = time.process_time() - started
    print(f"{steps / seconds:,.0f} steps a CPU-second; a reset takes {1000 * resetting_s / episodes:.0f} ms")
