"""Prefect servers: the long-running one of `ocelot serve`, and a temporary one for a single run."""
