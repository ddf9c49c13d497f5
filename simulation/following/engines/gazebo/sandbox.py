"""A scratch folder and the Gazebo processes that run in it. None of them outlives its owner."""

import os
import re
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from ocelot.simulation.following.engines.gazebo.installation import MEDIA, has_known_renderer

SCRIPTS = Path(__file__).with_name("scripts")
"""These run in Gazebo's Python."""
_MATERIAL_SHADERS = {"matt_piece_ps.glsl": "Hlms/Pbs/GLSL"}
_SPEEDUP_SHADERS = {"Copyback_4xFP32_ps.glsl": "2.0/scripts/materials/Common/GLSL"}
# A shell script that collects process ids from stdin. When the owner exits for any reason, stdin closes, and
# the script kills those processes and deletes the folder.
_CLEANUP_SCRIPT = 'kill -KILL $(cat); rm -rf -- "$0" || { sleep 1; rm -rf -- "$0"; }'
_LOG_NOISE = re.compile(r"^(#|\s|$)|^(Stack trace|Traceback)|descriptor|InitializeLog|force software")
"""Log lines to leave out of error messages: stack frames and routine start-up output."""


class Sandbox:
    def __init__(self, prefix: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="ocelot-gazebo-"))
        self.processes: list[subprocess.Popen[bytes]] = []
        self.environment = _environment(prefix, self.folder)
        self._keeper = subprocess.Popen(
            ["/bin/sh", "-c", _CLEANUP_SCRIPT, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        shutil.copytree(prefix / MEDIA, self.folder / "ogre2/media", copy_function=os.symlink)
        shaders = _MATERIAL_SHADERS | _SPEEDUP_SHADERS if has_known_renderer(prefix) else _MATERIAL_SHADERS
        for name, place in shaders.items():
            link = self.folder / "ogre2/media" / place / name
            link.unlink(missing_ok=True)
            link.symlink_to(Path(__file__).parent / "shaders" / name)

    def launch(
        self,
        command: Sequence[str | Path],
        fds: Sequence[int] = (),
        variables: Mapping[str, str] | None = None,
    ) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                command,
                env={**self.environment, **(variables or {})},
                cwd=self.folder,
                pass_fds=fds,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        self.processes.append(process)
        assert self._keeper.stdin
        self._keeper.stdin.write(b"%d\n" % process.pid)
        return process

    def last_words(self) -> str:
        """The end of the processes' output, on one line."""
        lines = (self.folder / "log").read_text(errors="replace").splitlines()
        return " | ".join([line for line in lines if not _LOG_NOISE.search(line)][-4:])

    def close(self) -> None:
        for process in (*self.processes, self._keeper):
            process.kill()
        for process in (*self.processes, self._keeper):
            process.wait()
        assert self._keeper.stdin
        self._keeper.stdin.close()
        shutil.rmtree(self.folder, ignore_errors=True)


def _environment(prefix: Path, folder: Path) -> dict[str, str]:
    """A minimal environment, as the caller's Python, ROS or Gazebo variables would affect the server."""
    variables = {
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.defpath}",
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "XDG_RUNTIME_DIR": str(folder),  # Otherwise servers race to create Mesa's default in /tmp.
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"{os.environ.get('GZ_PARTITION') or 'ocelot'}-{uuid.uuid4().hex}",
        "GZ_RENDERING_RESOURCE_PATH": str(folder),
        "OGRE2_RESOURCE_PATH": str(prefix / "lib/OGRE-Next"),
        "OPENBLAS_NUM_THREADS": "1",
    }
    system_drivers = "/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d"
    if os.environ.get("OCELOT_GPU") == "1":
        libraries = os.environ.get("LD_LIBRARY_PATH", "")
        return variables | {"__EGL_VENDOR_LIBRARY_DIRS": system_drivers, "LD_LIBRARY_PATH": libraries}
    drivers = prefix / "share/glvnd/egl_vendor.d"
    return variables | {
        "__EGL_VENDOR_LIBRARY_DIRS": str(drivers),
        "LIBGL_ALWAYS_SOFTWARE": "1",
        "LP_NUM_THREADS": "0",
    }
