"""The `ocelot` command. Each module imports its heavy dependencies only when its command runs."""

import errno
import gc
import importlib
import pkgutil
import sys

import typer

_THE_USERS_TO_MEND = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS, errno.EISDIR, errno.ENOTDIR)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Synthetic, language-labelled face-following episodes for robot learning.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            app.add_typer(importlib.import_module(f"{__name__}.{module.name}").app)
    return app


def main() -> None:
    gc.set_threshold(100_000)  # Imports and large indexes make many objects and no garbage.
    try:
        build_app()()
    except Exception as error:
        from ocelot_data.errors import InputError
        from robot.errors import RobotError

        if isinstance(error, OSError) and error.errno in _THE_USERS_TO_MEND:
            where = f"{error.filename}: " if error.filename else ""
            print(f"error: {where}{error.strerror}; mend that and run this again", file=sys.stderr)
        elif isinstance(error, InputError | RobotError):
            print(f"error: {error}", file=sys.stderr)
        else:
            raise
        sys.exit(2)
