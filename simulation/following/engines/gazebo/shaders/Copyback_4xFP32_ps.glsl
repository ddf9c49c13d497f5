#version ogre_glsl_ver_330

// A Gazebo camera ends by copying its picture to a texture that is never read. This skips the copy.
uniform sampler2D tex;
out vec4 colour;

void main()
{
	discard;
}
