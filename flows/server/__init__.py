"""Prefect's server: the lasting one of `ocelot serve`, and the temporary one of a single run."""
