"""GLSL's vector and matrix types. Their entries follow `default_fp` and `default_ip`, whenever those are set."""

from taichi_go._dtypes import Default
from taichi_go.types import matrix, vector

vec2, vec3, vec4 = (vector(n, Default.FLOAT) for n in (2, 3, 4))
ivec2, ivec3, ivec4 = (vector(n, Default.INT) for n in (2, 3, 4))
uvec2, uvec3, uvec4 = (vector(n, Default.UNSIGNED) for n in (2, 3, 4))
mat2, mat3, mat4 = (matrix(n, n, Default.FLOAT) for n in (2, 3, 4))
