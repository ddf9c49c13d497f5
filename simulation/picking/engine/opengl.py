"""An OpenGL context with no window."""

import os
import sys
import threading
from functools import cache
from typing import Any

import mujoco

from ocelot_data.errors import InputError

_REMEDY = (
    "on Debian or Ubuntu run `apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0`, "
    "or use --runner docker"
)


def make_current() -> None:
    """Call it before any drawing: other code in the process may have a context of its own."""
    _context(os.getpid(), threading.get_ident()).make_current()


@cache
def _context(process: int, thread: int) -> Any:
    """Create a context. The arguments are the cache key: threads and processes cannot share one."""
    # Mesa's threads cost more than they save, and there is a worker for each core.
    os.environ.setdefault("LP_NUM_THREADS", "0")
    try:
        if sys.platform != "linux" or os.environ.get("MUJOCO_GL"):
            context = mujoco.GLContext(1, 1)
        else:  # MuJoCo's default on Linux needs a display.
            from mujoco.egl import GLContext

            context = GLContext(1, 1)
        context.make_current()
    except Exception as error:  # Each back end raises its own exception types.
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:80]
        raise InputError(f"MuJoCo cannot draw, as it finds no OpenGL ({cause}); {_REMEDY}") from error
    return context
