#include "sim/full/transport/library_writer.hh"

#include <algorithm>

namespace {

// The grid is finest above this momentum, and doubles with each halving of it.
constexpr double FINE_MOMENTUM_GEV = 0.2;
constexpr long MAX_COARSENESS = 5;
// How far an arc may depart from Geant4's points: in grid steps, and in ionisation, absolutely and as a share.
constexpr double PLACE_TOLERANCE = 2.5, IONISATION_TOLERANCE_CM = 1, IONISATION_TOLERANCE_SHARE = 0.04;
constexpr double MAX_ARC_TURN = 4.8, MIN_IONISATION_CM = 1e-4;
constexpr double DELTA_REACH_CM = 1; // a delta ray that stays this near its origin counts as its parent

// An arc as the reader will decode it.
struct Arc {
    Vec start;
    double direction = 0, length = 1, turn = 0, rise = 0;
    long density = 0, codes[LIBRARY_COLUMNS] = {};

    Vec at(double share) const {
        const double half_turn = share * turn / 2, chord = share * length * chord_share(half_turn);
        return start +
               Vec(chord * std::cos(direction + half_turn), chord * std::sin(direction + half_turn), share * rise);
    }

    // Sets a column's code, and returns the value that it stands for.
    double code(LibraryColumn column, double value, double expected, double unit) {
        codes[column] = std::lround((value - expected) / unit);
        return expected + unit * codes[column];
    }

    // The arc that goes on from this one and stands for the path from one point to another.
    Arc continued(const Point &from, const Point &to, double grid) const {
        Arc next{at(1)};
        const Vec step = to.position - next.start;
        const double true_turn = to.turn - from.turn, onward = direction + turn;
        const double arc_per_chord = std::abs(true_turn) < 1e-6 ? 1 : true_turn / 2 / std::sin(true_turn / 2);
        next.length = next.code(COLUMN_LENGTH, std::max(step.perp() * arc_per_chord, grid), 0, grid);
        const double unit = grid / (next.length + 2 * grid),
                     ratio = std::min<double>(next.length / length, MAX_LENGTH_RATIO);
        next.turn = next.code(COLUMN_TURN, true_turn, turn * ratio, 2 * unit);
        const double kink = std::remainder(step.phi() - next.turn / 2 - onward, CLHEP::twopi);
        next.direction = next.code(COLUMN_KINK, onward + kink, onward, unit);
        next.rise = next.code(COLUMN_RISE, step.z(), rise * ratio, grid);
        const double per_cm =
            std::max(to.ionisation - from.ionisation, MIN_IONISATION_CM) / std::hypot(next.length, next.rise);
        next.density = std::lround(next.code(COLUMN_DENSITY, DENSITY_STEPS_PER_OCTAVE * std::log2(per_cm), density, 1));
        return next;
    }

    // Whether it passes all the points between two of a leg.
    bool follows(const Point *from, const Point *to, double grid) const {
        const double ionisation = to->ionisation - from->ionisation;
        return std::none_of(from + 1, to, [&](const Point &point) {
            const double share = (point.path - from->path) / (to->path - from->path);
            return (at(share) - point.position).mag() > PLACE_TOLERANCE * grid ||
                   std::abs(point.ionisation - from->ionisation - share * ionisation) >
                       IONISATION_TOLERANCE_CM + IONISATION_TOLERANCE_SHARE * ionisation;
        });
    }
};

bool is_short_delta_ray(const Particle &particle) {
    if (!particle.delta_ray || particle.legs.size() != 1) return false;
    const std::vector<Point> &points = particle.legs[0].points;
    return std::none_of(points.begin(), points.end(), [&](const Point &point) {
        return (point.position - points[0].position).mag() > DELTA_REACH_CM;
    });
}

// Gives the legs of short delta rays to their parents. Returns the decay muon of each particle that has one in the gas.
std::map<int, int> sort_out_daughters(Particles &particles) {
    std::map<int, int> heir, muon_of;
    for (auto &[number, particle] : particles) {
        if (particle.species == DECAY_MUON && !particle.legs.empty() &&
            !muon_of.emplace(particle.parent, number).second)
            particle.species = OTHER_MUON;
        if (!is_short_delta_ray(particle)) continue;
        const int parent = heir.count(particle.parent) ? heir[particle.parent] : particle.parent;
        heir[number] = parent;
        particles[parent].legs.push_back(std::move(particle.legs[0]));
        particle.legs.clear();
    }
    return muon_of;
}

} // namespace

LibraryWriter::LibraryWriter() { put(std::lround(BZ_KG / LIBRARY_FIELD_KG)); }

void LibraryWriter::put(long value, LibraryColumn column) {
    unsigned long zigzag = value < 0 ? ~((unsigned long)value << 1) : (unsigned long)value << 1;
    for (; zigzag >= 0x80; zigzag >>= 7) columns[column] += char(zigzag | 0x80);
    columns[column] += char(zigzag);
}

void LibraryWriter::put_rounded(const Vec &vector) {
    for (int axis = 0; axis < 3; axis++) put(std::lround(vector[axis]));
}

// Covers the leg with arcs, each as long as it can be.
void LibraryWriter::put_leg(const Leg &leg) {
    const long coarseness =
        std::clamp(long(std::ceil(std::log2(FINE_MOMENTUM_GEV / leg.momentum))), 0L, MAX_COARSENESS);
    const double grid = LIBRARY_GRID_CM * (1 << coarseness);
    const Point *first = &leg.points.front(), *last = &leg.points.back();
    const Vec start(std::round(first->position.x() / grid), std::round(first->position.y() / grid),
                    std::round(first->position.z() / grid));
    Arc earlier{start * grid - Vec(1, 0, 0)};
    long arcs = 0;
    for (const Point *from = first, *to; from < last; from = to) {
        to = from + 1;
        Arc arc = earlier.continued(*from, *to, grid);
        for (; to < last && std::abs(to[1].turn - from->turn) <= MAX_ARC_TURN; to++) {
            const Arc longer = earlier.continued(*from, to[1], grid);
            if (!longer.follows(from, to + 1, grid)) break;
            arc = longer;
        }
        for (int column = COLUMN_LENGTH; column < LIBRARY_COLUMNS; column++)
            put(arc.codes[column], LibraryColumn(column));
        earlier = arc;
        arcs++;
    }
    put(coarseness);
    put(arcs);
    put_rounded(start);
    put(std::lround(first->time_ns));
    put(std::lround(last->time_ns - first->time_ns));
}

void LibraryWriter::put_particle(const Particle &particle) {
    put(particle.charge);
    put(2 * particle.species + (particle.parent == 0));
    put(std::lround(particle.birth_radius / LIBRARY_RADIUS_CM));
    put_rounded(particle.momentum / keV);
    put(long(particle.legs.size()));
    for (const Leg &leg : particle.legs) put_leg(leg);
}

// A decay muon directly follows its parent, which is kept even if it never reached the gas.
size_t LibraryWriter::add_collision(Particles particles, int dndeta) {
    const std::map<int, int> muon_of = sort_out_daughters(particles);
    std::vector<const Particle *> kept;
    for (const auto &[number, particle] : particles) {
        if (particle.species == DECAY_MUON || (particle.legs.empty() && !muon_of.count(number))) continue;
        kept.push_back(&particle);
        if (muon_of.count(number)) kept.push_back(&particles.at(muon_of.at(number)));
    }
    put(long(kept.size()));
    put(dndeta);
    for (const Particle *particle : kept) put_particle(*particle);
    return kept.size();
}

void LibraryWriter::write(gzFile file) const {
    gzputs(file, LIBRARY_MAGIC);
    for (const std::string &column : columns) {
        const uint32_t size = uint32_t(column.size());
        gzwrite(file, &size, sizeof size);
        gzwrite(file, column.data(), size);
        gzflush(file, Z_BLOCK); // each column gets codes of its own
    }
}
