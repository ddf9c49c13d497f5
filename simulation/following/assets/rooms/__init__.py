"""`ocelot assets room`: turns a panorama or a camera sweep into the full surroundings of a scene."""
