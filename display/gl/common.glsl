// What the scene and the canvas share.

// From 0xRRGGBBAA.
vec4 unpack_colour(uint colour) { return vec4(uvec4(colour) >> uvec4(24, 16, 8, 0) & 255u) / 255.0; }

// How much of the pixel at p a mark covers. p is from its centre, with y down; all in pixels.
float mark_cover(int mark, vec2 p, float radius) {
    vec2 q = abs(p);
    float stroke = max(0.55, 0.17 * radius), outside;
    if (mark == MARK_DOT) outside = length(p) - radius;
    else if (mark == MARK_DIAMOND) outside = 0.707 * (q.x + q.y - radius);
    else if (mark == MARK_SQUARE) outside = max(q.x, q.y) - 0.72 * radius;
    else if (mark == MARK_TRIANGLE) outside = max(0.866 * q.x - 0.5 * p.y - 0.42 * radius, p.y - 0.72 * radius);
    else if (mark == MARK_CROSS) outside = max(0.707 * abs(q.x - q.y) - stroke, 0.707 * (q.x + q.y) - radius);
    else outside = abs(length(p) - radius + stroke) - stroke;
    return clamp(0.5 - outside, 0.0, 1.0);
}
