"""`ocelot assets room`: from a panorama or a sweep to the whole surroundings of a scene."""
