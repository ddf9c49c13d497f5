"""The quality gates that are particular to following faces."""
