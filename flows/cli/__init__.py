"""The `ocelot` command. Each module imports its heavy dependencies only when its command runs."""

import importlib
import pkgutil
import sys

import typer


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
    try:
        build_app()()
    except Exception as error:
        from ocelot_data.errors import InputError
        from robot.errors import RobotError

        if not isinstance(error, InputError | RobotError):
            raise
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
