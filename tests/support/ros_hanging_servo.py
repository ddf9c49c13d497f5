"""servo_node on a middleware that hangs. The argument says where: `publish`, `destroy_node` or `exit`.

`publish` hangs once the head has panned 0.1 rad to the left.
"""

import atexit
import ctypes
import sys

from ocelot.robot.nodes.base import run
from ocelot.robot.nodes.servo import ServoNode


def hang(*_):
    """Deadlock in native code that holds the GIL. A signal does not interrupt it."""
    print("hanging", flush=True)
    libc, mutex = ctypes.PyDLL(None), ctypes.create_string_buffer(64)
    libc.pthread_mutex_lock(mutex)
    libc.pthread_mutex_lock(mutex)


def make_node():
    node = ServoNode()
    match sys.argv[1]:
        case "publish":
            publish = node._states.publish
            node._states.publish = lambda state: hang() if state.position[0] > 0.1 else publish(state)
        case "destroy_node":
            node.destroy_node = hang
        case "exit":
            atexit.register(hang)
    return node


run(make_node)
