"""Libraries of faces, backgrounds and props."""
