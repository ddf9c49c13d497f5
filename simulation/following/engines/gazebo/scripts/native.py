"""ctypes access to the parts of Gazebo that its Python bindings do not expose."""

import ctypes
import os
import re
import resource
import sys
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_char_p, c_float, c_size_t, c_void_p
from pathlib import Path

RENDERER = "libgz-rendering8-ogre2"
KNOWN_RENDERER, KNOWN_OGRE = f"{RENDERER}.so.8.2.2", "libOgreNextMain.so.2.3.3"
"""The speed optimisations change no pixels but rely on library internals, so they need these versions."""

_RECEIVER = ctypes.CFUNCTYPE(None, c_void_p, c_size_t, c_char_p, c_void_p)


def _loaded_all(library: str) -> set[str]:
    pattern = rb"(?m)/.*/%b[^/\n]*$" % re.escape(library).encode()
    return set(map(os.fsdecode, re.findall(pattern, Path("/proc/self/maps").read_bytes())))


def loaded(library: str) -> str | None:
    """The path of a library that this process has loaded, by the start of its name."""
    return min(_loaded_all(library), default=None)


def _transport() -> ctypes.CDLL:
    return ctypes.CDLL(loaded("libgz-transport13.so"))


def new_node() -> c_void_p:
    """A node of the gz-transport that Gazebo itself has loaded."""
    create = _transport().gzTransportNodeCreate
    create.restype = c_void_p
    return c_void_p(create(None))


def installed(library: str) -> ctypes.CDLL:
    """Load one of Gazebo's libraries, by the start of its name."""
    return ctypes.CDLL(str(next(Path(sys.prefix, "lib").rglob(f"{library}*"))))


class Subscription:
    """A gz-transport subscriber in the server's own process. It lasts only as long as this object does."""

    def __init__(self, topic: str, receive: Callable[[bytes], None]) -> None:
        self._receiver = _RECEIVER(lambda data, size, *_: receive(ctypes.string_at(data, size)))
        if _transport().gzTransportSubscribe(new_node(), topic.encode(), self._receiver, None):
            raise RuntimeError(f"cannot subscribe to {topic}")


class _String(ctypes.Structure):
    """libstdc++'s std::string, to pass by const reference."""

    _fields_ = (("text", c_char_p), ("length", c_size_t), ("spare", c_size_t * 2))


def _known_ogre() -> ctypes.CDLL | None:
    """The Ogre that this process has loaded, if there is just one and its version is known."""
    paths = _loaded_all("libOgreNextMain")
    return ctypes.CDLL(paths.pop()) if [Path(path).name for path in paths] == [KNOWN_OGRE] else None


def use_one_ogre_thread() -> None:
    """Limit Ogre to one worker thread. Call this before the renderer starts.

    By default Ogre wakes one thread per core two dozen times a frame. It counts the cores only once, and
    glibc falls back to the thread's CPU affinity when it cannot open files. So trigger that count here, with
    the affinity set to one core and the open file limit set to zero.
    """
    with suppress(OSError):
        ctypes.CDLL(KNOWN_OGRE)  # same name as the renderer uses, so both load the same file
    count_cores = getattr(_known_ogre(), "_ZN4Ogre19PlatformInformation18getNumLogicalCoresEv", None)
    if not count_cores:
        return
    cores, files = os.sched_getaffinity(0), resource.getrlimit(resource.RLIMIT_NOFILE)
    os.sched_setaffinity(0, {min(cores)})
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, files[1]))
    count_cores()
    resource.setrlimit(resource.RLIMIT_NOFILE, files)
    os.sched_setaffinity(0, cores)


def drop_lamp_grid() -> None:
    """Turn off clustered lighting with `SceneManager::setForwardClustered(false, ...)`.

    Call this before any camera has a subscriber. Sorting point and spot lights into 3,072 cells takes 40% of
    a frame's time, even when there are none.
    """
    string = "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
    names = (
        "_ZN4Ogre4Root15getSingletonPtrEv",
        f"_ZNK4Ogre4Root15getSceneManagerERK{string}",
        "_ZN4Ogre12SceneManager19setForwardClusteredEbjjjjjjff",
    )
    ogre, renderers = _known_ogre(), {Path(path).name for path in _loaded_all(RENDERER)}
    # A build against another C++ standard library lacks these symbols.
    if renderers != {KNOWN_RENDERER} or not all(hasattr(ogre, name) for name in names):
        return
    root, find, set_grid = (getattr(ogre, name) for name in names)
    root.restype = find.restype = c_void_p
    name = b"SceneManagerInstance1"
    manager = c_void_p(find(c_void_p(root()), ctypes.byref(_String(name, len(name)))))
    set_grid(manager, False, *[0] * 6, c_float(), c_float())
