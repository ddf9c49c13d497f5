"""Sources of portraits: a public set to download, and an image generation API."""
