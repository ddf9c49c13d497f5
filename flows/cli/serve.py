"""`ocelot serve`."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(port: Annotated[int, typer.Option(min=1, max=65535, help="On loopback only.")] = 4200) -> None:
    """Start Prefect's server and UI, the deployments and a worker. Runs write under this folder."""
    from ocelot.flows.server.serve import serve

    serve(port)
