"""Starting workers as processes or containers, here or on a Dask cluster, and supervising them."""
