/* Stage collisions: finds each collision's time and z from the tracks, and gives every track its time.
 *
 * A cluster has a time and no z. So a track's z is known only together with its collision's time, and with that the
 * distortion that its clusters have suffered. docs/collisions.md explains the method. */
#ifndef TPC_COLLISIONS_COLLISIONS_H
#define TPC_COLLISIONS_COLLISIONS_H

#include "stages/collisions/kernels.h"
#include "track/sets/contract.h"
#include "track/sets/track_set.h"

/* Per leg. */
typedef struct {
    TrackFit *fits; /* quick ones of both ends, for the leg's time0 */
    TimeClues *clues;
} Outlines;

/* Guesses the legs' time0, and removes those that cannot be fitted. */
Outlines outline_legs(Run *run, const HitSet *hits, TrackSet *legs);

/* `given` are times that another detector has measured. The arrays lie in device memory. */
CollisionSet find_collisions(Run *run, const TrackSet *legs, const Outlines *outlines, TpcCollisionTimes given);

/* Gives tracks their best times before their hits are chosen again, as the guess of a secondary's or a looper's may be
 * a whole drift off, and its distortion with it. Removes those that cannot be fitted. */
void time_roughly(Run *run, const HitSet *hits, TpcCollisionTimes given, TrackSet *tracks);

/* Gives each leg its best time by itself, and fits it again if the distortion is another one then. Their fits' errors
 * then have what is unknown of that time. */
void time_legs(Run *run, const HitSet *hits, const CollisionSet *collisions, TrackSet *legs, const Outlines *outlines);

/* Gives all legs of a flight one time. Their fits move along in z. */
LegTimes time_flights(Run *run, const CollisionSet *collisions, Flights flights, TrackSet *legs,
                      const Outlines *outlines);

Breach breach_of_collisions(Audit *audit, TrackSet legs, Paths flights, CollisionSet collisions, LegTimes times);

#endif
