"""A folder of episodes: its index and metadata, its shards, and merging."""
