/* Writes event.N.dump, section by section. Call these in the order in which they stand here, which is that of the
 * file, and leave out what the event lacks. They report nothing: a failed write shows in output_commit. */
#ifndef IO_O2_EVENT_WRITER_H
#define IO_O2_EVENT_WRITER_H

#include <stdio.h>

#include "io/event.h"
#include "io/o2/digit.h"
#include "io/o2/pages.h"

void event_put_head(FILE *file);

/* With their labels, if the event has truth. */
void event_put_clusters(FILE *file, const Event *event);

/* Each is called for all 36 sectors in turn. */
void event_put_digits(FILE *file, int sector, const SectorDigits *digits);
void event_put_digit_labels(FILE *file, int sector, const SectorDigits *digits);

void event_put_pages(FILE *file, const Pages *pages);

void event_put_compressed(FILE *file, const TpcCompressed *compressed);

/* Pages count their time from `first_orbit`. `frame_bins` is 0 in triggered data. */
void event_put_frame_settings(FILE *file, uint32_t first_orbit, int frame_bins);

/* The particles and collisions. */
void event_put_truth(FILE *file, const Truth *truth);

void event_put_trd(FILE *file, const TpcTrdData *trd);

/* In place of event_put_pages, for pages that come in parts, each with later streams than the one before. */
typedef struct {
    FILE *file;
    off_t count_offset;
    uint64_t count;
    uint32_t stream_pages[STREAMS];
} PageSection;

void page_section_begin(PageSection *section, FILE *file);
void page_section_add(PageSection *section, const Pages *part);
void page_section_end(PageSection *section);

/* O2 names a particle by collision and number in that. Without collisions, as in a CSV, all are of the first. */
uint64_t o2_label(const Truth *truth, uint32_t particle);
/* The way back, for a label that o2_label has made of a particle. */
uint32_t o2_label_particle(const Truth *truth, uint64_t label);

#endif
