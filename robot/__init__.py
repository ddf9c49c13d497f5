"""The pan-tilt robot: its rig, control law, policies, drivers and ROS 2 nodes."""
