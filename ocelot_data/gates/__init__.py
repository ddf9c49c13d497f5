"""The quality gates. `ocelot_data.gates.check.check` runs them all."""
