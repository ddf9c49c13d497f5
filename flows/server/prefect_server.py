"""Runs as Prefect's own command does, but logs one line where its database was busy.

SQLite fails a transaction if another one wrote since it began. The server's services then try again on their
next round, but first log a traceback that looks like a crash.
"""

import logging
import runpy
import traceback
from typing import Any

from sqlalchemy.exc import OperationalError

_make_record = logging.getLogRecordFactory()


def _without_lock_traceback(*arguments: Any, **options: Any) -> logging.LogRecord:
    record = _make_record(*arguments, **options)
    error = record.exc_info[1] if record.exc_info else None
    # Prefect drops these by their traceback, so they keep it.
    dropped = record.name.startswith(("uvicorn", "docket")) and isinstance(error, OperationalError)
    if error and not dropped and "database is locked" in "".join(traceback.format_exception(error)):
        record.msg, record.args, record.exc_info = f"{record.getMessage()} (the database was busy)", (), None
    return record


if __name__ == "__main__":
    logging.setLogRecordFactory(_without_lock_traceback)
    runpy.run_module("prefect", run_name="__main__")
