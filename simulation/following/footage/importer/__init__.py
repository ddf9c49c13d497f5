"""Adding photos, videos and bags to a footage library."""
