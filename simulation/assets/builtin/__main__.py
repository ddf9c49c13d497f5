"""Draws the built-in library into the folder named on the command line."""

import sys
from pathlib import Path

import cv2
import numpy as np

from simulation.assets.library import MANIFEST, Manifest
from simulation.assets.pictures import cut_out, store


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    splits = ["train"] * 8 + ["val", "test"]
    assets = []

    def colour() -> list[int]:
        return rng.integers(40, 255, 3).tolist()

    for i in range(320):
        tone = rng.random()
        has = {key: bool(rng.random() < 0.3) for key in ("hat", "glasses", "beard")}
        skin = np.array([240, 200, 175]) * (1 - tone) + np.array([90, 58, 42]) * tone
        im = np.zeros((256, 256, 4), np.uint8)
        cv2.ellipse(im, (128, 250), (100, 90), 0, 0, 360, [*colour(), 255], -1)
        cv2.ellipse(im, (128, 100), (45, 55), 0, 0, 360, (40, 30, 20, 255), -1)
        cv2.ellipse(im, (128, 115), (39, 50), 0, 0, 360, [*skin, 255], -1)
        if has["beard"]:
            cv2.ellipse(im, (128, 135), (34, 34), 0, 0, 180, (40, 30, 20, 255), -1)
        for x, y in (111, 105), (145, 105), (128, 143):
            cv2.ellipse(im, (x, y), (10, 5), 0, 0, 360, [*skin * 0.3, 255], -1)
            if has["glasses"] and y == 105:
                cv2.circle(im, (x, y), 14, (0, 0, 0, 255), 3)
        if has["hat"]:
            cv2.ellipse(im, (128, 78), (60, 45), 0, 180, 360, [*colour(), 255], -1)
        rgba, (x, y) = cut_out(im[..., :3].copy(), im[..., 3].copy())
        box = (89 - x, 65 - y, 167 - x, 165 - y)
        notes = {"pose": "frontal", "skin_tone": tone}
        assets.append(store(folder, "face", splits[i % 10], rgba, box=box, attributes=has, notes=notes))
    for kind, count, w, h in (
        ("background", 80, 1024, 384),
        ("floor", 20, 512, 512),
        ("ceiling", 10, 512, 512),
    ):
        for i in range(count):
            im = np.full((h, w, 3), 200, np.uint8)
            for _ in range(150):
                cv2.rectangle(im, [*rng.integers(0, (w, h)), *rng.integers(8, 90, 2)], colour(), -1)
            assets.append(store(folder, kind, splits[i % 10], im))
    for i in range(60):
        im = np.zeros((200, 200, 4), np.uint8)
        cv2.ellipse(im, (100, 100), rng.integers(40, 95, 2).tolist(), 0, 0, 360, [*colour(), 255], -1)
        rgba, _ = cut_out(im[..., :3].copy(), im[..., 3].copy())
        assets.append(store(folder, "distractor", splits[i % 10], rgba))
    (folder / MANIFEST).write_text(Manifest(assets=tuple(assets)).model_dump_json())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
