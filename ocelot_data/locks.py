"""File locks. The kernel releases them when the holder exits, even if it is killed."""

import fcntl
from pathlib import Path

from ocelot_data.errors import InputError


def lock(descriptor: int, path: Path, wait: bool = False, shared: bool = False) -> bool:
    """Lock the file or folder that is open at `path`. Returns False if another process holds it."""
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    except OSError as error:
        raise InputError(
            f"the disk under {path.parent} has no file locks ({error.strerror}); "
            "use another disk, or mount this one with locks"
        ) from error
    return True
