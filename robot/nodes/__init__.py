"""The ROS 2 nodes: parameters, topics and calls into plain Python. Only this package imports rclpy."""
