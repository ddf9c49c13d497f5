"""What a run shows, in the terminal and in Prefect's UI."""
