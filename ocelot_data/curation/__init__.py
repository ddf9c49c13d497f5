"""Cutting and comparing datasets, by their indexes alone."""
