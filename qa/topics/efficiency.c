/* Efficiency, clone and fake rate by the field's conventions. A fake track counts for the particle with most of its
 * hits. */
#include "qa/topics/topic.h"

enum { FOUND, CLONE, FAKE, RATES, ALL = RATES, OUTCOMES };

/* Primaries or secondaries, all or findable. */
typedef struct {
    QaCounts *counts[QA_AXES][OUTCOMES];
    QaFigure *rates[RATES];
} Sample;

typedef struct {
    Sample samples[2][2]; /* [secondary][findable] */
} Efficiency;

static const struct {
    const char *counts, *counts_title, *rate, *rate_title, *y_title, *figure;
} NAMES[OUTCOMES] = {{"Rec", "Found particles", "efficiency", "Efficiency", "efficiency (%)", "efficiency"},
                     {"Clone", "Clone tracks", "cloneRate", "Clone rate", "clone rate (%)", "clone_rate"},
                     {"Fake", "Fake tracks", "fakeRate", "Fake rate", "fake rate (%)", "fake_rate"},
                     {.counts = "All", .counts_title = "Particles"}};

static void book_axis(QaCounts *counts[OUTCOMES], QaSums *sums, QaAxis axis, const char *suffix, const char *sample) {
    for (int i = 0; i < OUTCOMES; i++)
        counts[i] = qa_book(sums, string_format("tracks%s%s", NAMES[i].counts, suffix).text,
                            string_format("%s, %s", NAMES[i].counts_title, sample).text, QA_AXIS[axis],
                            (HistogramAxis){.title = "entries"});
    for (int i = 0; i < RATES; i++)
        qa_book_derived(sums, string_format("%s%s", NAMES[i].rate, suffix).text,
                        string_format("%s, %s", NAMES[i].rate_title, sample).text, NAMES[i].y_title, QA_SHARE,
                        counts[i], i == FOUND ? (QaCounts *[]){counts[ALL], NULL} : counts);
}

static void book_sample(Sample *sample, QaSums *sums, bool secondary, bool findable) {
    const String title = string_format("%s %s", findable ? "findable" : "all", secondary ? "secondaries" : "primaries");
    const String name = string_format("%s%s", secondary ? "secondary" : "primary", findable ? "_findable" : "");
    for (int axis = 0; axis < QA_AXES; axis++) {
        const String suffix =
            string_format("%s%sVs%s", findable ? "Findable" : "", secondary ? "Sec" : "Prim", QA_AXIS_NAME[axis]);
        book_axis(sample->counts[axis], sums, axis, suffix.text, title.text);
    }
    for (int i = 0; i < RATES; i++)
        sample->rates[i] =
            qa_book_figure(sums, QA_BLOCK_FIELD,
                           (QaFigureInfo){.name = string_format("%s_%s", NAMES[i].figure, name.text).text,
                                          .title = string_format("%s, %s", NAMES[i].rate_title, title.text).text,
                                          .kind = i == FOUND ? QA_EFFICIENCY : QA_PERCENT,
                                          .aim = QA_ALWAYS(i == FOUND ? QA_HIGHER : QA_LOWER)});
}

static void book(void *state, QaSums *sums) {
    Efficiency *efficiency = state;
    for (int secondary = 0; secondary < 2; secondary++)
        for (int findable = 1; findable >= 0; findable--)
            book_sample(&efficiency->samples[secondary][findable], sums, secondary, findable);
}

static void fill_sample(Sample *sample, uint32_t particle, const QaPlace *place, const QaParticleMatch *match) {
    const int64_t found = match->good_tracks > 0;
    const int64_t outcomes[OUTCOMES] = {found, match->good_tracks - found, match->fake_tracks, 1};
    for (int axis = 0; axis < QA_AXES; axis++)
        for (int i = 0; place->shown[axis] && i < OUTCOMES; i++)
            if (outcomes[i]) qa_fill_weight(sample->counts[axis][i], place->at[axis], outcomes[i] * QA_WHOLE_WEIGHT);
    if (!place->accepted) return;
    qa_mark(sample->rates[FOUND], particle, found);
    for (int i = CLONE; i <= FAKE; i++)
        qa_count(sample->rates[i], particle, outcomes[i], outcomes[FOUND] + outcomes[CLONE] + outcomes[FAKE]);
}

static bool fill(void *state, const QaEvent *event) {
    Efficiency *efficiency = state;
    for (uint32_t i = 0; i < event->event->truth.particle_count; i++) {
        const QaParticle *particle = &event->field.census->particles[i];
        if (!particle->eligible) continue;
        const QaPlace place = qa_place(event->field.census, i);
        for (int findable = 0; findable <= (int)particle->enough; findable++)
            fill_sample(&efficiency->samples[!particle->primary][findable], i, &place,
                        &event->field.match.particles[i]);
    }
    return true;
}

const QaTopic qa_efficiency_topic = {sizeof(Efficiency), true, book, fill};
