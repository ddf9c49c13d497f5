"""The process that makes episodes, for any robot task."""
