/* An event drawn by hand: clusters on exact helices in a uniform field, computed in double precision and with none of
 * the tracker's code. A test draws, moves and erases clusters, and then runs the trial (tests/support/trial.h). */
#ifndef TESTS_SUPPORT_SKETCH_H
#define TESTS_SUPPORT_SKETCH_H

#include "sim/random.h"
#include "tests/support/trial.h"

#define DEGREE (M_PI / 180)

typedef struct {
    double x, y, z; /* where it starts, in global coordinates */
    double phi, tgl, qpt;
    double time0;
    double length; /* of its transverse arc; 0: until it leaves the TPC */
} Flight;

/* The particle of a cluster that has none. */
enum { STRAY = -1 };

typedef struct {
    TpcCluster cluster;
    int sector, row, particle;
    double arc, snp; /* how far the particle had come, and its heading in the sector */
} Mark;

enum { MOST_MARKS = 1 << 16, MOST_FLIGHTS = 512 };

typedef struct {
    Mark marks[MOST_MARKS]; /* after sketch_finish, mark i is cluster i */
    Flight flights[MOST_FLIGHTS];
    int mark_count, flight_count;
    Random random;
} Sketch;

extern Sketch sketch;

/* Begins an empty sketch and a trial on it. Set trial.detector before drawing. */
void sketch_begin(void);
/* Draws a particle, and gives its number. */
int sketch_fly(Flight flight);
/* One that circles around a point at radius r and azimuth phi, from where it is nearest to the beam line. */
Flight looper_around(double r, double phi, double radius, double z, double tgl, double turns);
/* Rows are inclusive. */
void sketch_erase(int particle, int first_row, int last_row);
/* The first cluster of a particle in a row; it must have one. */
Mark *sketch_mark(int particle, int row);
Mark *sketch_add(Mark mark);
/* A stray cluster like `mark`, so many cm away from it. */
Mark *sketch_add_beside(const Mark *mark, double dy, double dz);
void sketch_move(Mark *mark, double dy, double dz);
/* Makes trial.event of the marks, which it sorts. */
void sketch_finish(void);
/* sketch_finish, then trial_track. */
const TpcResult *sketch_track(void);

/* What became of a particle. Only hits that are on a track count. */
typedef struct {
    int track; /* the one with most of its clusters, or -1 */
    int own, foreign, drawn;
    int pieces; /* the tracks that are mostly its own */
} Finding;

Finding finding_of(const TpcTracks *tracks, int particle);
/* Asserts that a particle is one track, with 95% of its clusters and no others, and gives that track. */
int assert_found(const TpcTracks *tracks, int particle);
/* Asserts that a track's parameters, at both ends, lie within five of their standard deviations of the truth. */
void assert_on_helix(const TpcTracks *tracks, int track, int particle);
/* The state of a cluster on a track's list, or -1. */
int state_on(const TpcTracks *tracks, int track, const Mark *mark);

#endif
