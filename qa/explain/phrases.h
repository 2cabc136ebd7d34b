/* The words for tracks, particles and verdicts, which the panels and `explain` share. Text is UTF-8. */
#ifndef QA_EXPLAIN_PHRASES_H
#define QA_EXPLAIN_PHRASES_H

#include "io/string_value.h"
#include "qa/explain/history_index.h"

enum { TRACK_PARAMETERS = 5 };

typedef struct {
    const char *name, *unit;
} Quantity;

extern const Quantity PARAMETERS[TRACK_PARAMETERS];
extern const char *const MERGE_KIND_NAMES[TPC_MERGE_KIND_COUNT];

/* What became of a hit: a TpcHitOrigin, or this for one that the track lists but the last fit rejected. */
enum { FATE_REJECTED = TPC_ORIGIN_DROPPED + 1, FATE_COUNT };
int hit_fate(uint8_t hit_state);

enum { NAME_SIZE = 12 };
extern const char FATE_NAMES[FATE_COUNT][NAME_SIZE];
extern const char VERDICT_NAMES[TPC_MERGE_VERDICT_COUNT][NAME_SIZE];

String count_phrase(uint64_t count); /* 1,234,567 */

/* A share in whole percent, rounded down, so that one below a limit never reads as that limit. */
unsigned purity_percent(const QaTrackMatch *match);
/* The significant digits, four at least, with which a value reads differently from its limit. */
int digits_to_tell_apart(double value, double limit);

typedef struct {
    int first, last;
} RowRange;

RowRange row_range(const HistoryIndex *index, Numbers clusters);
/* "rows 0–62 of sector 4" */
String extent_phrase(const HistoryIndex *index, Numbers clusters);
/* "primary π+, pT 0.512 GeV/c, η 0.31, 148 clusters" */
String particle_phrase(const HistoryIndex *index, uint32_t particle);
/* "good: 140 of 142 hits are from particle 7" */
String match_phrase(const QaTrackMatch *match);
/* "looper, crosses the electrode"; empty for a plain track */
String flags_phrase(unsigned track_flags);
String parameter_phrase(const TpcTracks *tracks, uint32_t track, int parameter); /* "0.123 ± 0.004" */

/* "TRD: trigger 3, layers 0 1 2 4, χ² 9.3"; empty if the event was not matched with the TRD */
String trd_phrase(const HistoryIndex *index, uint32_t track);
/* False if that is not known. */
bool tracklet_is_wrong(const HistoryIndex *index, uint32_t track, uint32_t tracklet);

/* "sector tracks 4 and 9" */
String pair_phrase(const HistoryIndex *index, const TpcMergePair *pair);
/* "same particle", "particles 4 and 9"; empty if it is not known. */
String pair_truth_phrase(const HistoryIndex *index, const TpcMergePair *pair);
/* The cut that decided, and by how much. */
String verdict_phrase(const TpcMergePair *pair);
/* "across sectors, 3 rows apart" */
String meeting_phrase(const TpcMergePair *pair);
/* A residual in standard deviations; 0 if it was not compared. */
float pair_pull(const TpcMergePair *pair, int parameter);

#endif
