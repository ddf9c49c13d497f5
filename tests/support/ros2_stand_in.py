#!/usr/bin/env python3
"""Stands in for `ros2 service call NAME std_srvs/srv/Trigger`, on real rclpy. It takes no option."""

import sys

import rclpy
from std_srvs.srv import Trigger

noun, verb, service, kind = sys.argv[1:]
assert (noun, verb, kind) == ("service", "call", "std_srvs/srv/Trigger")
rclpy.init()
node = rclpy.create_node("requester")
client = node.create_client(Trigger, service)
assert client.wait_for_service(60)
reply = client.call_async(Trigger.Request())
rclpy.spin_until_future_complete(node, reply, timeout_sec=60)
print(reply.result())
rclpy.shutdown()
