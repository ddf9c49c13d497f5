// Makes Gazebo's material the matt one of simulation/following/world/scene.py. Ogre's shader generator reads this file
// after its own, so each piece here replaces the one of the same name.

// Textures hold premultiplied alpha: stock Gazebo drops all alpha under one half, which hardens soft edges.
// Ogre has divided the material's colour by pi. The mipmap bias keeps a texel about as large as a pixel.
@undefpiece( SampleDiffuseMap )
@piece( SampleDiffuseMap )
	pixelData.diffuse = float4( material.kD.xyz * 3.14159265, 1.0 );
	@property( diffuse_map )
		float3 uv = float3( inPs.uv0.xy, texIndex_diffuseIdx );
		pixelData.diffuse *= texture( textureMaps@value( diffuse_map_idx ), uv, -0.5 );
		@property( transparent_mode )
			if( pixelData.diffuse.w < 0.02 )
				discard;
		@else
			// Where two walls meet, a pixel can lie at one depth on both. The order of drawing would decide,
			// and that depends on earlier scenes. So the lowest bits of a depth say which way the wall faces.
			uvec3 facing = uvec3( inPs.normal * 1.99 + 2.0 );
			uint side = facing.x * 16u + facing.y * 4u + facing.z;
			gl_FragDepth = uintBitsToFloat( floatBitsToUint( gl_FragCoord.z ) & ~63u | side );
		@end
	@end
@end

// Lambert's law, with no highlight. Gazebo has multiplied the light's colour by pi.
@undefpiece( DeclareBRDF )
@piece( DeclareBRDF )
	float3 BRDF( float3 toLight, float3 colour, float3 highlight, PixelData pixelData )
	{
		return max( dot( pixelData.normal, toLight ), 0.0 ) * colour / 3.14159265 * pixelData.diffuse.xyz;
	}
@end
