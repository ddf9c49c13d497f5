"""The per-machine cache folder. Everything in it can be regenerated."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("OCELOT_CACHE") or platformdirs.user_cache_dir("ocelot")).absolute()
