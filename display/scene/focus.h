/* The selection, drawn over the dimmed scene: a diagnosis's tracks with their hits, or its pieces with their
 * candidates.
 */
#ifndef DISPLAY_FOCUS_H
#define DISPLAY_FOCUS_H

#include "display/scene/view.h"
#include "qa/explain/diagnosis.h"

/* In the order of drawing. */
enum { FOCUS_TRUTH, FOCUS_CONTEXT, FOCUS_LINES, FOCUS_MARKS, FOCUS_PARTS };
enum { MAX_LABELS = 48 };

typedef struct {
    Vertex at;
    uint32_t number;
    Ink ink;
} Label;

typedef struct {
    Drawing parts[FOCUS_PARTS];
    Label labels[MAX_LABELS];
    int label_count;
} Focus;

/* `pair` is the position in the diagnosis of the pair to stress in the merge view. False if memory is short. */
bool focus_build(Focus *focus, const Source *source, const Diagnosis *diagnosis, bool merges, int pair);
void focus_free(Focus *focus);

/* The inks of a diagnosis's n-th track and n-th piece. */
Ink focus_track_ink(uint32_t position);
Ink focus_piece_ink(uint32_t position);
/* The collision time that puts the subject at its own z. */
double focus_time(const Source *source, const Diagnosis *diagnosis);
/* Points the camera at the whole subject, or at the place where the two of a pair meet. */
void focus_aim(View *view, const Source *source, const Diagnosis *diagnosis);
void focus_aim_at_pair(View *view, const Source *source, const TpcMergePair *pair);

#endif
