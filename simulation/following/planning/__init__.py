"""From an episode's number to its scenario."""
