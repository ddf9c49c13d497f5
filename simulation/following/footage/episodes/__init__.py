"""Training episodes from footage."""
