#include "sim/full/library.h"

#include "io/embed.h"
#include "io/input.h"
#include "sim/tpc.h"

EMBED(pp_library, TPC_LIBRARY_FOLDER "/open-pp.lib");
EMBED(pbpb_library, TPC_LIBRARY_FOLDER "/open-pbpb.lib");

/* What no particle in the gas comes near. The bounds keep a damaged file from overflowing or taking for ever. */
enum { MAX_NUMBER_BITS = 35, MAX_CHARGE = 120, MAX_SPECIES = 1000, MAX_COARSENESS = 7 };
static const double MAX_FIELD_KG = 100, MAX_DISTANCE_CM = 2000, MAX_TURN = 7, MAX_DENSITY = 600;

typedef struct {
    const uint8_t *at, *end;
} Bytes;

/* After the first fault every number reads as 0, so that the loops end. */
typedef struct {
    Bytes columns[LIBRARY_COLUMNS];
    const char *fault;
    bool out_of_memory;
} Reader;

static bool require(Reader *reader, bool condition, const char *fault) {
    if (!condition && !reader->fault) reader->fault = fault;
    return !reader->fault;
}

static void require_memory(Reader *reader, bool got) {
    reader->out_of_memory |= !got;
    require(reader, got, "no memory");
}

static int64_t read_number(Reader *reader, LibraryColumn column) {
    Bytes *bytes = &reader->columns[column];
    uint64_t zigzag = 0;
    for (int shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
        if (!require(reader, bytes->at < bytes->end, "a column ends early") ||
            !require(reader, shift <= MAX_NUMBER_BITS, "a number is too long"))
            return 0;
        byte = *bytes->at++;
        zigzag |= (uint64_t)(byte & 0x7f) << shift;
    }
    return zigzag & 1 ? ~(int64_t)(zigzag >> 1) : (int64_t)(zigzag >> 1);
}

static int64_t read_general(Reader *reader) { return read_number(reader, COLUMN_GENERAL); }

/* ---- legs ---- */

/* An arc in full precision, from which the next one departs. */
typedef struct {
    double x, y, z, direction, length, turn, rise, density;
} Stride;

static void read_stride(Reader *reader, double grid, Stride *stride) {
    const double length = grid * read_number(reader, COLUMN_LENGTH);
    const double unit = grid / (length + 2 * grid), ratio = fmin(length / stride->length, MAX_LENGTH_RATIO);
    stride->direction += stride->turn + unit * read_number(reader, COLUMN_KINK);
    stride->turn = stride->turn * ratio + 2 * unit * read_number(reader, COLUMN_TURN);
    stride->rise = stride->rise * ratio + grid * read_number(reader, COLUMN_RISE);
    stride->density += read_number(reader, COLUMN_DENSITY);
    stride->length = length;
}

static void move_to_end(Stride *stride) {
    const double chord = stride->length * chord_share(stride->turn / 2);
    stride->x += chord * cos(stride->direction + stride->turn / 2);
    stride->y += chord * sin(stride->direction + stride->turn / 2);
    stride->z += stride->rise;
}

/* Adds the arcs of the collision's next particle, with their path in place of their duration. Returns all the path. */
static double read_arcs(Reader *reader, int64_t count, double grid, Stride stride, LibraryCollision *collision) {
    double whole_path = 0;
    for (; count > 0; count--) {
        read_stride(reader, grid, &stride);
        const double path = hypot(stride.length, stride.rise);
        const double reach = fabs(stride.x) + fabs(stride.y) + fabs(stride.z) + path;
        const bool possible = stride.length > 0 && reach < MAX_DISTANCE_CM && fabs(stride.turn) < MAX_TURN &&
                              stride.density < MAX_DENSITY;
        if (!require(reader, possible, "a path is impossible")) break;
        const Arc arc = {.x = (float)stride.x,
                         .y = (float)stride.y,
                         .z = (float)stride.z,
                         .direction = (float)remainder(stride.direction, 2 * M_PI),
                         .length_xy = (float)stride.length,
                         .rise = (float)stride.rise,
                         .turn = (float)stride.turn,
                         .duration = (float)path,
                         .ionisation = (float)(path * exp2(stride.density / DENSITY_STEPS_PER_OCTAVE)),
                         .particle = (uint32_t)collision->particles.count};
        require_memory(reader, LIST_ADD(&collision->arcs, arc));
        collision->ionisation += arc.ionisation;
        whole_path += path;
        move_to_end(&stride);
    }
    return whole_path;
}

/* Returns where the leg starts. */
static Stride read_leg(Reader *reader, LibraryCollision *collision) {
    const double grid = LIBRARY_GRID_CM * (1 << (read_general(reader) & MAX_COARSENESS));
    const int64_t arcs = read_general(reader);
    Stride start = {.length = 1};
    start.x = grid * read_general(reader);
    start.y = grid * read_general(reader);
    start.z = grid * read_general(reader);
    double time = read_general(reader) * LIBRARY_TIME_US / SIM_BIN_US;
    const double duration = read_general(reader) * LIBRARY_TIME_US / SIM_BIN_US;
    require(reader, time >= 0 && duration >= 0, "a time is negative");
    const size_t first = collision->arcs.count;
    const double path = read_arcs(reader, arcs, grid, start, collision);
    for (size_t i = first; i < collision->arcs.count; i++) { /* the leg's time is shared out by path */
        Arc *arc = &collision->arcs.items[i];
        arc->time = (float)time;
        arc->duration *= (float)(duration / path);
        time += arc->duration;
    }
    return start;
}

/* ---- collisions ---- */

static void read_particle(Reader *reader, LibraryCollision *collision) {
    const int64_t charge = read_general(reader);
    const int64_t kind = read_general(reader), primary = kind & 1, species = (kind - primary) / 2;
    if (!require(reader, llabs(charge) <= MAX_CHARGE && llabs(species) <= MAX_SPECIES, "a particle is impossible"))
        return;
    McParticle particle = {.charge = 3 * (int32_t)charge, .primary = (int8_t)primary, .pid = (int32_t)species};
    particle.vertex_distance = (float)LIBRARY_RADIUS_CM * read_general(reader);
    particle.px = (float)LIBRARY_MOMENTUM_GEV * read_general(reader);
    particle.py = (float)LIBRARY_MOMENTUM_GEV * read_general(reader);
    particle.pz = (float)LIBRARY_MOMENTUM_GEV * read_general(reader);
    const int64_t legs = read_general(reader);
    for (int64_t leg = 0; leg < legs && !reader->fault; leg++) {
        const Stride start = read_leg(reader, collision);
        if (leg > 0) continue;
        particle.x = (float)start.x;
        particle.y = (float)start.y;
        particle.z = (float)start.z;
    }
    require_memory(reader, LIST_ADD(&collision->particles, particle));
}

static void read_collisions(Reader *reader, Library *library) {
    const Bytes *general = &reader->columns[COLUMN_GENERAL];
    library->bz = (float)(read_general(reader) * LIBRARY_FIELD_KG);
    require(reader, fabsf(library->bz) <= MAX_FIELD_KG, "the field is impossible");
    do {
        require_memory(reader, LIST_ADD(&library->collisions, (LibraryCollision){0}));
        const int64_t particles = read_general(reader);
        read_general(reader); /* dN/deta */
        for (int64_t i = 0; i < particles && !reader->fault; i++)
            read_particle(reader, &library->collisions.items[library->collisions.count - 1]);
    } while (general->at < general->end && !reader->fault);
    for (int column = 0; column < LIBRARY_COLUMNS; column++)
        require(reader, reader->columns[column].at == reader->columns[column].end, "a column has numbers left over");
}

static void find_columns(Reader *reader, Bytes file) {
    for (int column = 0; column < LIBRARY_COLUMNS; column++) {
        uint32_t size = 0;
        if (!require(reader, (size_t)(file.end - file.at) >= sizeof size, "it is cut off")) return;
        memcpy(&size, file.at, sizeof size);
        file.at += sizeof size;
        if (!require(reader, (size_t)(file.end - file.at) >= size, "it is cut off")) return;
        reader->columns[column] = (Bytes){file.at, file.at + size};
        file.at += size;
    }
    require(reader, file.at == file.end, "it goes on after its last column");
}

static bool parse(const char *name, const uint8_t *bytes, size_t size, Library *library, TpcError *error) {
    const size_t magic = strlen(LIBRARY_MAGIC);
    if (size < magic || memcmp(bytes, LIBRARY_MAGIC, magic) != 0)
        return tpc_fail(error, TPC_BAD_INPUT, "%s is not a collision library, which starts with TPCLIB1",
                        path_brief(name).text);
    Reader reader = {0};
    find_columns(&reader, (Bytes){bytes + magic, bytes + size});
    if (!reader.fault) read_collisions(&reader, library);
    if (reader.out_of_memory) return tpc_fail(error, TPC_NO_RESOURCE, "no memory for the collision library");
    return !reader.fault || tpc_fail(error, TPC_BAD_INPUT, "the collision library %s is damaged: %s",
                                     path_brief(name).text, reader.fault);
}

/* A gzip stream ends with the size of its content. */
static uint8_t *unpack(const char *packed, const char *end, size_t *size, TpcError *error) {
    uint32_t content_size;
    memcpy(&content_size, end - sizeof content_size, sizeof content_size);
    uint8_t *bytes = allocate_array(*size = content_size, 1, "the collision library", error);
    if (!bytes) return NULL;
    z_stream stream = {
        .next_in = (Bytef *)packed, .avail_in = (uInt)(end - packed), .next_out = bytes, .avail_out = content_size};
    const int gzip_framing = 16;
    const bool ok =
        inflateInit2(&stream, MAX_WBITS + gzip_framing) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    if (ok) return bytes;
    free(bytes);
    tpc_fail(error, TPC_NO_RESOURCE, "cannot unpack the built-in collision library");
    return NULL;
}

bool library_read(const char *name, Library *library, TpcError *error) {
    *library = (Library){0};
    size_t size;
    uint8_t *bytes = strcmp(name, "pp") == 0     ? unpack(pp_library, pp_library_end, &size, error)
                     : strcmp(name, "pbpb") == 0 ? unpack(pbpb_library, pbpb_library_end, &size, error)
                                                 : input_whole(name, &size, error);
    const bool ok = bytes && parse(name, bytes, size, library, error);
    free(bytes);
    return ok;
}

void library_free(Library *library) {
    for (size_t i = 0; i < library->collisions.count; i++) {
        free(library->collisions.items[i].particles.items);
        free(library->collisions.items[i].arcs.items);
        free(library->collisions.items[i].arc_sectors);
    }
    free(library->collisions.items);
    *library = (Library){0};
}

/* Looks at a point in each cm; the gap between two sectors' pads is wider than that. */
static uint64_t sectors_of(const Arc *arc) {
    const int steps = 1 + (int)arc->length_xy;
    uint64_t sectors = 0;
    for (int step = 0; step <= steps; step++) {
        const PlanePoint point = arc_point(arc, (double)step / steps);
        sectors |= 1u << sim_sector_at(point.x, point.y);
    }
    const float end_z = arc->z + arc->rise;
    return (arc->z >= 0 || end_z >= 0 ? sectors : 0) | (arc->z < 0 || end_z < 0 ? sectors << SIDE_SECTORS : 0);
}

bool library_locate_arcs(LibraryCollision *collision, TpcError *error) {
    if (collision->arc_sectors) return true;
    collision->arc_sectors = allocate_array(collision->arcs.count, sizeof(uint64_t), "the collision library", error);
    if (!collision->arc_sectors) return false;
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < collision->arcs.count; i++)
        collision->arc_sectors[i] = sectors_of(&collision->arcs.items[i]);
    return true;
}
