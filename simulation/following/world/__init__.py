"""The people, the room and the light, described without any renderer."""
