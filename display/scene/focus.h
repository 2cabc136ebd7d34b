/* The selection, drawn over the dimmed scene: a diagnosis's tracks with their hits, or its sector tracks with their
 * candidates. */
#ifndef DISPLAY_FOCUS_H
#define DISPLAY_FOCUS_H

#include "display/scene/extrapolation.h"
#include "display/scene/view.h"
#include "qa/explain/diagnosis.h"

/* In the order of drawing. */
enum { FOCUS_TRUTH, FOCUS_EARLIER, FOCUS_BANDS, FOCUS_CONTEXT, FOCUS_LINES, FOCUS_MARKS, FOCUS_PARTS };
enum { MAX_LABELS = 48 };

typedef struct {
    Vertex at;
    uint32_t number;
    Ink ink;
} Label;

/* The sectors and arrival times in which the scene shows. */
typedef struct {
    uint64_t sectors;
    int32_t first_tick, last_tick;
} Slab;

typedef struct {
    Drawing parts[FOCUS_PARTS];
    Label labels[MAX_LABELS];
    int label_count;
    Extrapolation extrapolations[2]; /* of the stressed pair */
    Slab slab;
} Focus;

/* `pair` is the position in the diagnosis of the pair to stress in the merge view. False if memory is short. */
bool focus_build(Focus *focus, const Source *source, const TpcSettings *settings, const Diagnosis *diagnosis,
                 bool merges, int pair);
void focus_free(Focus *focus);

/* The inks of a diagnosis's n-th track and n-th sector track. */
Ink focus_track_ink(uint32_t position);
Ink focus_sector_track_ink(uint32_t position);
/* That of a sector track; INK_STRONG for one that is not the subject's. */
Ink focus_ink_of_sector_track(const Diagnosis *diagnosis, uint32_t sector_track);
/* That of its verdict, unless it joined two particles. */
const Symbol *pair_symbol(const HistoryIndex *index, const TpcMergePair *pair);
/* To the times of the extrapolations, if there are any. */
void focus_narrow_slab(Focus *focus, const TpcDetector *detector);
/* The focus's slab, or all sectors and times if there is no selection or the view wants none. */
Slab focus_slab(const Focus *focus, const View *view, const Diagnosis *diagnosis);
/* The sector to show of the subject: `preferred` if it has clusters there, or else the one with most. */
int focus_sector(const HistoryIndex *index, const Diagnosis *diagnosis, int preferred);
/* That in which the second of a pair ends. */
int focus_sector_of_pair(const Source *source, const TpcMergePair *pair, int otherwise);
/* The collision time that puts the subject at its own z. */
double focus_time(const Source *source, const Diagnosis *diagnosis);
/* Points the camera at the whole subject, or at the place where the two of a pair meet. */
void focus_aim(View *view, const Source *source, const Diagnosis *diagnosis);
void focus_aim_at_pair(View *view, const Source *source, const TpcMergePair *pair);

#endif
