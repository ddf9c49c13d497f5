"""Reading and validating the rig's settings and the ROS nodes' parameters."""
