"""The wordings of commands: the built-in ones, and a user's own."""
