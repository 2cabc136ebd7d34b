// The scene's points and lines; see Vertex in mesh.h and Pass in shot.h. A line is widened into a smooth-edged quad.
// When picking, a fragment is its owner's number plus one.

uniform mat4 matrix;
uniform vec2 surface;
uniform vec2 drift; // its length, and its velocity
uniform vec2 apart; // along the radius, and along the beam
uniform bool folded, filtered, picking;
uniform uvec2 sectors;
uniform ivec2 slab;
uniform int paint, timing, pass_ticks;
uniform float size, mark_scale, opacity;
uniform uint inks[INK_COUNT], ramp[RAMP_STOPS], cluster_inks[CLUSTER_LOOKS];
uniform isamplerBuffer owner_ticks;
uniform usamplerBuffer owner_looks;

const int SIDE_SECTORS = TPC_SECTORS / 2;
const float WINDOW_MARGIN = 3.0; // cm

// depth: cm from the pad plane. detail: a line's distance from its axis in pixels, or a point's radius.
#define SPOT Spot { flat vec4 colour; float depth; float detail; flat int sector; flat int mark; flat uint owner; }

bool outside_window(float depth) {
    return timing == TIMING_WINDOW && (depth < -WINDOW_MARGIN || depth > drift.x + WINDOW_MARGIN);
}

#ifdef VERTEX
layout(location = 0) in ivec2 steps;
layout(location = 1) in int ticks;
layout(location = 2) in uint owner;
layout(location = 3) in ivec4 bytes; // sector, style, shade, inks
out SPOT spot;

vec3 shaded(int shade) {
    float at = float(shade - 1) / 254.0 * float(RAMP_STOPS - 1);
    int stop = min(int(at), RAMP_STOPS - 2);
    return mix(unpack_colour(ramp[stop]).rgb, unpack_colour(ramp[stop + 1]).rgb, at - float(stop));
}

vec3 painted(ivec2 look) {
    int ink = bytes.y, shade = 0;
    if (paint == PAINT_FLAGS || paint == PAINT_REMOVAL) ink = int(cluster_inks[bytes.w & 15]);
    if (paint == PAINT_COLLISION) ink = bytes.w >> 4;
    if (paint == PAINT_SHADE) shade = bytes.z;
    if (paint == PAINT_OWNER) ink = look.x, shade = look.y;
    return shade > 0 ? shaded(shade) : unpack_colour(inks[ink & 15]).rgb;
}

// As vertex_position and view_place do it.
vec3 placed(int sector, float depth) {
    float side = sector < SIDE_SECTORS ? 1.0 : -1.0, alpha = (float(sector % SIDE_SECTORS) + 0.5) * radians(20.0);
    vec3 point = vec3(vec2(steps) / float(STEPS_PER_CM), side * (drift.x - depth + apart.y));
    if (apart.x > 0.0) point.xy += apart.x * vec2(cos(alpha), sin(alpha));
    if (folded) point.xy = vec2(0, length(point.xy) * (sector % SIDE_SECTORS < SIDE_SECTORS / 2 ? 1.0 : -1.0));
    return point;
}

void main() {
    int sector = bytes.x, entry = int(min(owner, uint(textureSize(owner_looks) - 1)));
    ivec2 look = ivec2(texelFetch(owner_looks, entry).xy);
    int time = timing == TIMING_OWN ? texelFetch(owner_ticks, entry).x : pass_ticks;
    bool shown = sector < TPC_SECTORS && ((sector < 32 ? sectors.x : sectors.y) >> uint(sector & 31) & 1u) != 0u &&
                 (!filtered || look.x >= LOOK_VISIBLE) && (!picking || owner != 0xffffffffu) &&
                 ticks >= slab.x && ticks <= slab.y;
    spot.depth = float(ticks - time) / float(TICKS_PER_BIN) * drift.y;
    gl_Position = matrix * vec4(placed(sector, spot.depth), 1);
    float nearness = filtered ? clamp(1.0 / (gl_Position.w * gl_Position.w), 0.4, 1.3) : 1.0;
    spot.mark = bytes.y >> 4;
    spot.colour = vec4(painted(look), min(1.0, (spot.mark == MARK_DOT ? opacity : 1.4 * sqrt(opacity)) * nearness));
    spot.sector = shown ? sector : -1;
    spot.owner = owner;
    spot.detail = size / 2.0 * (spot.mark == MARK_DOT ? 1.0 : mark_scale);
#if !LINES
    gl_PointSize = 2.0 * spot.detail + 1.0;
    if (!shown || outside_window(spot.depth)) gl_Position = vec4(2, 2, 2, 1);
#endif
}
#endif

#ifdef GEOMETRY
layout(lines) in;
layout(triangle_strip, max_vertices = 4) out;
in SPOT ends[];
out SPOT spot;

// A line is cut where its ends are on opposite sides of the electrode at a time that tears them apart, and where
// the fold of the rz view does.
bool torn() {
    bool crosses = ends[0].sector / SIDE_SECTORS != ends[1].sector / SIDE_SECTORS;
    bool flips = ends[0].sector / (SIDE_SECTORS / 2) % 2 != ends[1].sector / (SIDE_SECTORS / 2) % 2;
    return (crosses && abs(2.0 * drift.x - ends[0].depth - ends[1].depth) > 15.0) || (folded && flips);
}

void main() {
    if (ends[0].sector < 0 || ends[1].sector < 0 || torn()) return;
    if (outside_window(ends[0].depth) && outside_window(ends[1].depth)) return;
    if (min(gl_in[0].gl_Position.w, gl_in[1].gl_Position.w) < 0.02) return;
    vec2 from = gl_in[0].gl_Position.xy / gl_in[0].gl_Position.w, to = gl_in[1].gl_Position.xy / gl_in[1].gl_Position.w;
    if (from == to || any(greaterThan(min(from, to), vec2(1.02))) || any(lessThan(max(from, to), vec2(-1.02)))) return;
    bool bridges = filtered && apart.x > 0.0 && ends[0].sector != ends[1].sector;
    float reach = size / 2.0 + 0.5;
    vec2 along = normalize((to - from) * surface), across = vec2(-along.y, along.x) * reach * 2.0 / surface;
    for (int corner = 0; corner < 4; corner++) {
        float side = float(corner & 1) * 2.0 - 1.0;
        gl_Position = vec4((corner < 2 ? from : to) + side * across, 0, 1);
        spot.colour = ends[0].colour * vec4(1, 1, 1, bridges ? 0.2 : 1.0);
        spot.depth = corner < 2 ? ends[0].depth : ends[1].depth;
        spot.detail = side * reach;
        spot.sector = spot.mark = 0;
        spot.owner = ends[0].owner;
        EmitVertex();
    }
}
#endif

#ifdef FRAGMENT
in SPOT spot;
out vec4 result;

void main() {
#if LINES
    float cover = outside_window(spot.depth) ? 0.0 : clamp(size / 2.0 + 0.5 - abs(spot.detail), 0.0, 1.0);
#else
    float cover = mark_cover(spot.mark, (gl_PointCoord - 0.5) * (2.0 * spot.detail + 1.0), spot.detail);
#endif
    if (cover <= 0.0) discard;
    result = picking ? unpack_colour(spot.owner + 1u).abgr : vec4(spot.colour.rgb, spot.colour.a * cover);
}
#endif
