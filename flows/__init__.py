"""Prefect flows and the `ocelot` command."""

import ocelot.tasks  # noqa: F401  (turns telemetry off before Prefect or DVC is imported)
