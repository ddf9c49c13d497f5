"""The gates: automatic quality checks on a dataset. `ocelot_data.gates.check.check` runs them all."""
