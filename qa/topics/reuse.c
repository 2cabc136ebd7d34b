/* How often a collision comes again, as it does when a generator runs out of them. */
#include "qa/topics/topic.h"

#include <math.h>

#include "qa/results.h"
#include "tpctrack_host.h"

typedef struct {
    QaFigure *uses;
} Reuse;

static void book(void *state, QaSums *sums) {
    const QaFigureInfo info = {QA_COLLISION_USES, "Times that a collision is used", QA_REPEATS, QA_OF_THE_INPUT, NULL};
    ((Reuse *)state)->uses = qa_book_figure(sums, QA_BLOCK_STRICT, info);
}

/* A collision is known by the sizes of its particles' p_z, which turning and mirroring leave as they are. */
static bool fill(void *state, const QaEvent *event) {
    const Truth *truth = &event->event->truth;
    for (uint32_t i = 0; truth->particles && i < truth->collision_count; i++) {
        const McParticle *particles = truth->particles + truth->collisions[i].first;
        double sum = 0;
        for (uint32_t k = 0; k < truth->collisions[i].count; k++) sum += fabsf(particles[k].pz);
        if (sum > 0) qa_count_identity(((Reuse *)state)->uses, tpc_hash_bytes(0, &sum, sizeof sum));
    }
    return true;
}

const QaTopic qa_reuse_topic = {sizeof(Reuse), true, book, fill};
