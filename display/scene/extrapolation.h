/* The two tracks of a candidate pair, continued to where they are compared. */
#ifndef DISPLAY_EXTRAPOLATION_H
#define DISPLAY_EXTRAPOLATION_H

#include "qa/explain/history_index.h"

enum { EXTRAPOLATION_POINTS = 300 };
/* The half width of a band, in standard deviations. */
static const float BAND_SIGMAS = 3;

typedef struct {
    float position[3];      /* global */
    float heading;          /* its azimuth */
    float sigma_y, sigma_z; /* at right angles to the heading, and along the beam */
} PathPoint;

typedef struct {
    PathPoint points[EXTRAPOLATION_POINTS];
    int count;
    int plane_point; /* the one nearest to the common plane, or to the turn */
    uint32_t sector_track;
    int sector;  /* of the end from which it starts */
    float time0; /* for which z holds */
} Extrapolation;

/* Each starts from the fit of a sector track, and goes on as it does in the merger. One without a fit has no points. */
void extrapolate_pair(const HistoryIndex *index, const TpcSettings *settings, const TpcMergePair *pair,
                      Extrapolation ends[2]);
/* A point moved aside and along the beam, by so many standard deviations. */
void path_point_shifted(const PathPoint *point, float aside, float along_beam, float position[3]);

#endif
