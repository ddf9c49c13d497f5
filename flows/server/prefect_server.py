"""Wraps the `prefect` command so that "database is locked" is logged as one line, with no traceback.

SQLite fails a transaction if another one wrote since it began. The server's services retry on their next
round, so the error is harmless, but its traceback looks like a crash.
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
    # Prefect's own log filter recognises these records by their exception, so leave it attached.
    dropped = record.name.startswith(("uvicorn", "docket")) and isinstance(error, OperationalError)
    if error and not dropped and "database is locked" in "".join(traceback.format_exception(error)):
        record.msg, record.args, record.exc_info = f"{record.getMessage()} (the database was busy)", (), None
    return record


if __name__ == "__main__":
    logging.setLogRecordFactory(_without_lock_traceback)
    runpy.run_module("prefect", run_name="__main__")
