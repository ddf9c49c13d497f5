"""Tables and progress bars in the terminal."""

from collections.abc import Iterable, Mapping, Sequence


def progress_bar(results: Iterable, total: int) -> Iterable:
    """Yield `results` while drawing a bar. It shows only in a terminal, and is erased at the end."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(results, "", total, console=console, transient=True, disable=not console.is_terminal)


def print_table(rows: Sequence[Mapping[str, str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*rows[0], box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*map(Text, row.values()))
    console = Console()
    console.width = console.width if console.is_terminal else 200
    console.print(table)
