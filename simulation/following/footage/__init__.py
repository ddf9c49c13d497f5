"""Real photos and videos: their library, and how a policy is scored on them."""
