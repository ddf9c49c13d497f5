"""Planning: turning an episode's number into its scenario."""
