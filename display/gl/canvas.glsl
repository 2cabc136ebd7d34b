// The canvas: one instance for each Quad.

uniform vec2 surface;
uniform sampler2D atlas;

#ifdef VERTEX
layout(location = 0) in vec4 box;
layout(location = 1) in vec2 box_detail;
layout(location = 2) in uvec2 colour_and_shape;
out vec2 inside;
flat out vec2 size, detail;
flat out vec4 colour;
flat out int shape;

void main() {
    inside = vec2(gl_VertexID & 1, gl_VertexID >> 1) * box.zw;
    size = box.zw;
    detail = box_detail;
    colour = unpack_colour(colour_and_shape.x);
    shape = int(colour_and_shape.y);
    gl_Position = vec4(((box.xy + inside) / surface * 2.0 - 1.0) * vec2(1, -1), 0, 1);
}
#endif

#ifdef FRAGMENT
in vec2 inside;
flat in vec2 size, detail;
flat in vec4 colour;
flat in int shape;
out vec4 result;

void main() {
    vec2 p = inside - size / 2.0;
    float cover;
    if (shape == SHAPE_GLYPH) {
        cover = pow(textureLod(atlas, (detail + inside) / vec2(textureSize(atlas, 0)), 0.0).r, 0.85);
    } else if (shape == SHAPE_BOX) {
        vec2 corner = abs(p) - size / 2.0 + detail.x;
        cover = detail.x > 0.0 ? clamp(0.5 + detail.x - length(max(corner, 0.0)), 0.0, 1.0) : 1.0;
    } else {
        cover = mark_cover(shape, p, (size.x - 1.0) / 2.0);
    }
    result = vec4(colour.rgb, colour.a * cover);
}
#endif
