"""The `ocelot` command. Each module imports its heavy dependencies only when its command runs."""

import errno
import gc
import io
import sys

import typer

from ocelot.flows.cli import assets, bag, check, collect, curate, evaluate, export, footage, serve

_USER_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS, errno.EISDIR, errno.ENOTDIR)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Synthetic, language-labelled episodes for robot learning.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in (collect, check, curate, evaluate, export, assets, footage, serve, bag):
        app.add_typer(module.app)
    return app


def main() -> None:
    gc.set_threshold(100_000)  # Collect less often: imports and large indexes create little garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name or a command may not fit the locale.
    try:
        sys.exit(build_app()(standalone_mode=False) or 0)
    except typer.TyperException as error:
        # A command run without arguments has already printed its help, and has no message.
        if message := error.format_message():
            print(f"error: {message} (see --help)", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        from ocelot.robot.errors import RobotError
        from ocelot_data.errors import InputError

        if isinstance(error, OSError) and error.errno in _USER_ERRNOS:
            where = f"{error.filename}: " if error.filename else ""
            print(f"error: {where}{error.strerror}; mend that and run this again", file=sys.stderr)
        elif isinstance(error, InputError | RobotError):
            print(f"error: {error}", file=sys.stderr)
        else:
            raise
        sys.exit(2)
