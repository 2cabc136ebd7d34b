/* How the figures of two runs differ; and the particles and tracks that only one of them has. */
#ifndef QA_COMPARE_CHANGE_H
#define QA_COMPARE_CHANGE_H

#include "qa/compare/arrays.h"
#include "qa/results.h"

/* Sums, and sums of products, over the objects: of what each added to a figure's part and whole in either run. */
enum { BASE_PART, BASE_WHOLE, NEW_PART, NEW_WHOLE, MOMENTS };
typedef struct {
    double sums[MOMENTS], products[MOMENTS][MOMENTS];
    size_t events; /* those in which both runs list the figure's objects */
} Moments;

typedef struct FigureChange {
    const char *block, *name;
    QaValue base, now;
    Moments moments;
    bool paired;         /* the error comes from the moments */
    bool gone;           /* NEW has no entries where BASE has many */
    const char *not_why; /* why it is not judged, or NULL */
    double error;        /* of now - base */
    Verdict verdict;
} FigureChange;

typedef struct {
    int event;
    uint32_t particle, clusters;
    float pt, eta;
    bool lost; /* or else gained */
} ParticleChange;

/* What became of a track in the other run. The first two are fates of BASE's tracks, the others of NEW's. */
typedef enum { TRACK_LOST, TRACK_SPLIT, TRACK_GAINED, TRACK_JOINED, TRACK_FATES } TrackFate;

typedef struct {
    TrackFate fate;
    int event;
    uint32_t track, hits;
    float pt;
} TrackChange;

/* Results that follow from the tracks, and that both runs have a hash of. */
typedef struct {
    size_t count, differing;
} Hashed;

typedef struct {
    FigureChange *figures;
    int count, judged;
    double sigmas; /* the limit in force */

    bool paired;               /* both runs have the same particles */
    ParticleChange *particles; /* findable, and found by one run only: the lost ones first, then by falling pT */
    size_t particle_count, lost;

    bool tracks_paired;  /* both runs list their tracks, in the same clusters */
    TrackChange *tracks; /* by fate, then by falling pT */
    size_t track_count, fates[TRACK_FATES];
    bool same_tracks;          /* by the hash */
    Hashed blocks, collisions; /* the blocks of compressed clusters, and the files of collisions */
    ArrayChange *arrays;       /* TPC_TRACK_ARRAY_COUNT of them, if the tracks are paired */
} PhysicsChange;

void moments_add(Moments *moments, const double object[MOMENTS]);

/* "strict.eff_core" */
String figure_key(const FigureChange *figure);
/* "WORSE", "better" and so on; empty if it stayed the same or is not judged. */
const char *figure_word(const FigureChange *figure);
const char *track_fate_name(TrackFate fate);

#endif
