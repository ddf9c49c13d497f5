"""Running one episode: the oracle, the loop, what counts as success, and what is stored."""
