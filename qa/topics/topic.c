/* What the topics share: axes, cuts and residuals. */
#include "qa/topics/topic.h"

#include <math.h>

static const float FIELD_MIN_PT = 0.1F, CORE_PT = 0.2F, SECONDARY_PT = 0.1F; /* GeV/c */
static const float INNER_WALL_CM = 84.5F; /* whatever is first in the gas within this radius came through the wall */

const HistogramAxis QA_AXIS[QA_AXES] = {{"local y (cm)", 51, -40, 40, false},
                                        {"z (cm)", 51, -100, 100, false},
                                        {"#varphi (rad)", 144, 0, 2 * M_PI, false},
                                        {"#eta", 31, -1.5, 1.5, false},
                                        {"p_{T} (GeV/c)", 50, 0.01, 20, true}};
const HistogramAxis QA_ROW_AXIS = {"pad row", TPC_ROWS, 0, TPC_ROWS, false};
const char *const QA_AXIS_NAME[QA_AXES] = {"Y", "Z", "Phi", "Eta", "Pt"};

static double azimuth(double x, double y) { return atan2(-y, -x) + M_PI; }

QaPlace qa_place(const QaCensus *census, uint32_t particle) {
    if (!census->event->truth.particles) return (QaPlace){.accepted = true};
    const McParticle *mc = &census->event->truth.particles[particle];
    const QaParticle *counted = &census->particles[particle];
    const double sector = 4 * M_PI / TPC_SECTORS, alpha = (floor(azimuth(mc->x, mc->y) / sector) + 0.5) * sector;
    const bool central = fabsf(counted->eta) <= QA_MAX_ETA, hard = counted->pt >= FIELD_MIN_PT;
    const bool accepted = central && hard;
    return (QaPlace){
        .at = {mc->y * cos(alpha) - mc->x * sin(alpha), mc->z, azimuth(mc->px, mc->py), counted->eta, counted->pt},
        .shown = {accepted, accepted, accepted, hard, central},
        .accepted = accepted};
}

bool qa_is_core(const QaCensus *census, uint32_t particle) {
    const QaParticle *counted = &census->particles[particle];
    return counted->findable && counted->primary && (!census->event->truth.particles || counted->pt > CORE_PT);
}

bool qa_is_secondary(const QaCensus *census, uint32_t particle) {
    const QaParticle *counted = &census->particles[particle];
    return counted->findable && !counted->primary && counted->pt > SECONDARY_PT;
}

bool qa_is_entering_secondary(const QaCensus *census, uint32_t particle) {
    if (!qa_is_secondary(census, particle)) return false;
    const McParticle *mc = &census->event->truth.particles[particle];
    return hypotf(mc->x, mc->y) < INNER_WALL_CM && qa_passes_once(&census->particles[particle]);
}

void qa_book_profiles(QaSums *sums, const QaCounts *source, const char *prefix, const char *suffix, const char *subject,
                      const char *mean_title, const char *width_title) {
    static const struct {
        QaRecipe recipe;
        const char *name, *title;
    } PROFILES[] = {{QA_MEAN, "mean", "Mean"}, {QA_RMS, "rms", "R.m.s."}, {QA_WIDTH, "width", "68% half width"}};
    for (size_t i = 0; i < sizeof PROFILES / sizeof *PROFILES; i++)
        qa_book_derived(sums, string_format("%s%s_%s", prefix, PROFILES[i].name, suffix).text,
                        string_format("%s of the %s", PROFILES[i].title, subject).text,
                        PROFILES[i].recipe == QA_MEAN ? mean_title : width_title, PROFILES[i].recipe, source, NULL);
}

static void move_truth(const QaEvent *event, uint32_t track, const McParticle *mc, double truth[QA_PARAMETERS + 1]) {
    const TpcTracks *tracks = &event->result->tracks;
    const double cosine = cos((double)tracks->alpha[track]), sine = sin((double)tracks->alpha[track]);
    const double pt = hypot((double)mc->px, (double)mc->py), tgl = mc->pz / pt, qpt = mc->charge / 3.0 / pt;
    const double dx = tracks->x[track] - (mc->x * cosine + mc->y * sine);
    const double snp = (mc->py * cosine - mc->px * sine) / pt;
    const double moved_snp = fmin(fmax(snp + QA_CURVATURE * event->detector->bz * qpt * dx, -0.999), 0.999);
    const double dy = dx * (snp + moved_snp) / (sqrt(1 - snp * snp) + sqrt(1 - moved_snp * moved_snp));
    const double late = event->detector->continuous ? (double)tracks->time0[track] - mc->time0 : 0;
    truth[0] = mc->y * cosine - mc->x * sine + dy;
    truth[1] = mc->z + copysign(hypot(dx, dy), dx) * tgl + copysign(1, mc->z) * late * event->detector->drift_velocity;
    truth[2] = moved_snp, truth[3] = tgl, truth[4] = qpt, truth[QA_TIME] = mc->time0;
}

/* A collision before the time frame has no true time: O2 writes MC_NO_TIME for it, and in 2024 a time near the frame's
 * end. No track can be wrong by more than a drift time, since its clusters would then lie outside the TPC. */
bool qa_has_true_time(const QaEvent *event, uint32_t track, uint32_t particle) {
    const McParticle *mc = &event->event->truth.particles[particle];
    const double drift_time = event->detector->drift_length / event->detector->drift_velocity;
    return event->detector->continuous && mc->time0 != MC_NO_TIME &&
           fabs((double)event->result->tracks.time0[track] - mc->time0) <= drift_time;
}

QaResiduals qa_residuals(const QaEvent *event, uint32_t track, uint32_t particle) {
    const TpcTracks *tracks = &event->result->tracks;
    QaResiduals result;
    const McParticle *mc = &event->event->truth.particles[particle];
    move_truth(event, track, mc, result.truth);
    result.known[QA_TIME] = qa_has_true_time(event, track, particle);
    for (size_t i = 0; i < QA_PARAMETERS; i++) {
        result.known[i] = i != QA_Z || !event->detector->continuous || result.known[QA_TIME];
        result.residual[i] = tracks->param[QA_PARAMETERS * (size_t)track + i] - result.truth[i];
        result.pull[i] = result.residual[i] / sqrt((double)tracks->cov[15 * (size_t)track + i * (i + 3) / 2]);
    }
    result.residual[QA_TIME] = tracks->time0[track] - result.truth[QA_TIME];
    result.pull[QA_TIME] = result.residual[QA_TIME] / tracks->time0_error[track];
    return result;
}

void qa_look_ahead(const QaEvent *event, const QaMatched *matched, uint32_t particle) {
    enum { AHEAD = 8 };
    if (event->event->truth.particle_count - particle <= AHEAD) return;
    const size_t track = matched->match.particles[particle + AHEAD].best_track;
    if (track == TPC_NONE || !matched->census->particles[particle + AHEAD].primary) return;
    const TpcTracks *tracks = &event->result->tracks;
    const void *needed[] = {
        &tracks->x[track],          &tracks->alpha[track],         &tracks->param[QA_PARAMETERS * track],
        &tracks->cov[15 * track],   &tracks->cov[15 * track + 14], &tracks->time0[track],
        &tracks->time0_error[track]};
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++) __builtin_prefetch(needed[i]);
}
