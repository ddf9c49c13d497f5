"""Settings that people type: the rig's, and the nodes' parameters."""
