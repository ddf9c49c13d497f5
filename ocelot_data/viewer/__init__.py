"""`ocelot view`: a local page that lists, plays and marks a dataset's episodes."""
