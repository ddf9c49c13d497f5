"""A base for the worker image on a machine that cannot pull one."""

import os
import subprocess
from pathlib import Path

_MAKER = Path(__file__).parents[3] / "shared/tools/base-image"


def use_base_image(monkeypatch):
    if not os.environ.get("OCELOT_BASE_IMAGE") and _MAKER.exists():
        monkeypatch.setenv("OCELOT_BASE_IMAGE", subprocess.check_output([_MAKER], text=True).strip())
