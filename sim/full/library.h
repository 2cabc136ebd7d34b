/* A library of collisions: the paths that Geant4 gave their charged particles in the TPC's gas. */
#ifndef SIM_FULL_LIBRARY_H
#define SIM_FULL_LIBRARY_H

#include "io/event.h"
#include "sim/full/library_format.h"
#include "sim/full/list.h"

/* A piece of a helix about z. Lengths are in cm, angles in radians and times in bins after the collision. */
typedef struct {
    float x, y, z, direction; /* at its start */
    float length_xy, rise, turn;
    float time, duration;
    float ionisation;  /* in cm of a minimum-ionising track */
    uint32_t particle; /* within its collision */
} Arc;

typedef struct {
    LIST(McParticle) particles; /* each where it first is in the gas that is read out */
    LIST(Arc) arcs;
    uint64_t *arc_sectors; /* for each arc, a bit for each sector that it may reach; NULL until library_locate_arcs */
    double ionisation;     /* of all arcs */
} LibraryCollision;

typedef struct {
    float bz;
    LIST(LibraryCollision) collisions; /* at least one */
} Library;

/* `name` is "pp" or "pbpb" for one that is built in, or else a file. Free the library after a failure too. */
bool library_read(const char *name, Library *library, TpcError *error);
void library_free(Library *library);

/* Fills arc_sectors. That takes longer than reading, so it is left to the collisions that are used. */
bool library_locate_arcs(LibraryCollision *collision, TpcError *error);

typedef struct {
    double x, y;
} PlanePoint;

/* The point at this share of an arc's length. */
static inline PlanePoint arc_point(const Arc *arc, double share) {
    const double half_turn = share * arc->turn / 2, chord = share * arc->length_xy * chord_share(half_turn);
    return (PlanePoint){arc->x + chord * cos(arc->direction + half_turn),
                        arc->y + chord * sin(arc->direction + half_turn)};
}

#endif
