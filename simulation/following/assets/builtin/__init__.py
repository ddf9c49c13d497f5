"""Draws the built-in library. Any change to this package makes a new one in the cache."""
