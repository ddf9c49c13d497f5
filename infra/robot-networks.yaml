# The values of ROS_NETWORK. Every ROS service of compose.yaml extends one of these.
services:
  # Fast DDS shares memory only between processes that saw the same addresses as they started. Without a network,
  # they all see 127.0.0.1 alone, whatever happens to the Pi's addresses. Joining one container's network would do
  # that too, but Docker may start the others first at boot, and restarting that container would strand them.
  loopback:
    network_mode: none
    environment: { ROS_NETWORK: loopback, ROBOT_ISOLATED: "1" }

  lan:
    network_mode: host
    environment: { ROS_NETWORK: lan }
