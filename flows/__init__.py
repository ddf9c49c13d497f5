"""Prefect flows and the `ocelot` command."""

import tasks  # noqa: F401  (turns telemetry off before Prefect or DVC is imported)
