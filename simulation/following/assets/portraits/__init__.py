"""Portraits from elsewhere: a public set to download, or an image model to ask."""
