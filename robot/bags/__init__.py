"""Recorded ROS bags, read with no ROS."""
