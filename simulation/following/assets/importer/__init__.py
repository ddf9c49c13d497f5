"""`ocelot assets add`: from a user's photos to a library."""
