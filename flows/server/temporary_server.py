"""A temporary Prefect server that starts while the command is still loading, and exits with its parent.

Prefect's own launcher starts the server only when the flow begins, and leaves it running after a kill.
"""

import asyncio
import gc
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ocelot.simulation.cache import cache_folder
from ocelot_data.atomic import atomically


@contextmanager
def temporary_server() -> Iterator[str]:
    """Yield the API's URL immediately. The socket already listens, so requests block until it is served."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-P", "-m", __name__, str(listener.fileno())]
        quiet = subprocess.DEVNULL
        server = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
        port = listener.getsockname()[1]
    with server:
        yield f"http://127.0.0.1:{port}/api"


def _make_database(path: Path) -> None:
    """Create an empty Prefect database. Migrations dominate start-up time, so the result is cached."""
    import prefect
    from prefect.server.database import provide_database_interface

    blank = cache_folder() / f"prefect-{prefect.__version__}.db"
    with suppress(OSError, sqlite3.Error):
        shutil.copyfile(blank, path)
        with closing(sqlite3.connect(path)) as copy:
            migrated = copy.execute("SELECT * FROM alembic_version").fetchall()
            if migrated and copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]:
                return
    path.unlink(missing_ok=True)
    asyncio.run(provide_database_interface().create_db())
    with suppress(OSError, sqlite3.Error), atomically(blank) as draft, closing(sqlite3.connect(path)) as made:
        made.execute("VACUUM INTO ?", [str(draft)])


def _serve(listener: int) -> None:
    home = tempfile.mkdtemp(prefix="ocelot-prefect-")

    def leave_with_parent() -> None:
        sys.stdin.buffer.read()
        shutil.rmtree(home, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=leave_with_parent).start()
    for name in [name for name in os.environ if name.startswith("PREFECT_") and "DATABASE" in name]:
        del os.environ[name]
    os.environ |= {
        "PREFECT_HOME": home,
        "PREFECT_SERVER_UI_ENABLED": "false",
        # This server has no automations, and nobody reads its events. Both services cost CPU time.
        "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
        "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
        "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
        "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    }
    try:
        import uvicorn
        from prefect.server.api.server import create_app

        _make_database(Path(home, "prefect.db"))
        server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=True, final=True), log_level="error"))
        server.run([socket.socket(fileno=listener)])
    finally:
        shutil.rmtree(home, ignore_errors=True)
        os._exit(1)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # Garbage collection during imports would take a fifth of the start-up time.
    _serve(int(sys.argv[1]))
