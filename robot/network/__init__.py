"""Keeping ROS on this machine, and the sockets that reach into its containers."""
