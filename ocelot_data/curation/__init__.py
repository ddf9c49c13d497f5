"""Subsets, episode lists and dataset comparisons. They use the index and read no episode file."""
