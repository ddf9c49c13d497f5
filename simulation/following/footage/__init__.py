"""Real photos and videos: their library, the episodes that they give, and how a policy is scored on them."""
