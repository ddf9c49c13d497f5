"""What steers the camera from its pictures."""
