#include "qa/compare/subjects.h"

#include <fnmatch.h>
#include <string.h>

#include "qa/qa.h"

/* The first line that matches holds. */
static const struct {
    const char *keys;
    CheckSubject subject;
} SUBJECTS[] = {
    {"time.*", {"speed", ""}},
    {"@(compressed.*|stages.removal_*|tracks.@(clusters_useless|entropy_*))", {"compression", ""}},
    {"*.trd_wrong*", {"trd", "trdWrongShareVsPt"}},
    {"*.trd_efficiency", {"trd", "trdEfficiencyVsPt"}},
    {"*.trd_*", {"trd", "trdMatchedShareVsPt"}},
    {"*dedx_peak*", {"dedx", "dedxPeakVsP"}},
    {"@(*dedx*|arrays.mass)", {"dedx", "dedxTotalVsP"}},
    {"@(*.pull_time|*.time0_@(missed|error))", {"time0", "time0Pull"}},
    {"@(*_time|*.time0*|*collision*)", {"time0", "time0Deviation"}},
    {"@(strict.eff_whole|tracks.@(long_tracks|hits_per_track))", {"hits", "nclusters"}},
    {"@(*.eff*|matched.lost)", {"efficiency", "efficiencyVsPt"}},
    {"tracks.tracks", {"efficiency", "trackPt"}},
    {"@(*.clone*|matched.split)", {"clones", "cloneRateVsPt"}},
    {"*.fake*", {"fakes", "fakeRateVsPt"}},
    {"stages.@(rightly|hits)_*", {"hits", "rightlyVsRow"}},
    {"@(strict.@(attached*|covered|*_hits)|tracks.clusters_*|arrays.@(hit_*|ndf))", {"hits", "clusterShareVsRow"}},
    {"@(stages.*|tracks.@(loopers|crossing_electrode))", {"merges", "mergeShareVsPt"}},
    {"tracks.cluster_res*", {"fit", "cluster_width__vs_Row"}},
    {"tracks.cluster_pull*", {"errors", "cluster_pull_width__vs_Row"}},
    {"@(*.pull_*|arrays.*cov)", {"errors", "pull_width__vs_Pt"}},
    {"*.@(chi2*|retried)", {"errors", "trackChi2"}},
    {"*bias_pt", {"fit", "mean_Pt_vs_Pt"}},
    {"*bias_*", {"fit", "pull_mean__vs_Pt"}},
    {"*.res*_y*", {"fit", "width_Y_vs_Pt"}},
    {"*.res*_z*", {"fit", "width_Z_vs_Pt"}},
    {"*.res*_@(phi|snp)*", {"fit", "width_Phi_vs_Pt"}},
    {"*.res*_@(lambda|tgl)*", {"fit", "width_Lambda_vs_Pt"}},
    {"@(*.res*|arrays.?(outer_)@(x|alpha|param))", {"fit", "width_Pt_vs_Pt"}},
    {"tracks.clusters", {"clusters", "clXY"}},
    {"*", {"other", ""}}};

bool name_matches(const char *name, const char *pattern) { return fnmatch(pattern, name, FNM_EXTMATCH) == 0; }

CheckSubject subject_of(const char *key) {
    int line = 0;
    while (!name_matches(key, SUBJECTS[line].keys)) line++;
    return SUBJECTS[line].subject;
}

bool is_accepted(Accepted accepted, const char *key) {
    for (int i = 0; i < accepted.count; i++)
        if (name_matches(key, accepted.names[i]) || !strcmp(subject_of(key).name, accepted.names[i])) return true;
    return false;
}

/* Which kernels and counts of compressed clusters there are is up to the runs. */
static bool stands_for_something(const char *name, const QaSums *sums) {
    bool found = name_matches(name, "@(time|compressed|collisions).?*") || name_matches("matched.lost", name) ||
                 name_matches("matched.split", name);
    for (size_t i = 0; i < sizeof SUBJECTS / sizeof *SUBJECTS; i++) found |= !strcmp(SUBJECTS[i].subject.name, name);
    for (const QaFigure *figure = sums->figures; figure; figure = figure->next)
        found |= name_matches(qa_figure_key(figure).text, name);
    TPC_EACH_TRACK_ARRAY (array) found |= name_matches(string_format("arrays.%s", array->name).text, name);
    return found;
}

bool accepted_check(Accepted accepted, TpcError *error) {
    if (accepted.count == 0) return true;
    Qa *qa = qa_create(error);
    bool ok = qa;
    for (int i = 0; ok && i < accepted.count; i++)
        ok = stands_for_something(accepted.names[i], qa_sums(qa)) ||
             tpc_fail(error, TPC_BAD_INPUT,
                      "--accept takes a figure such as strict.clone_all, a pattern such as 'strict.clone_*', a subject "
                      "such as clones, or time.KERNEL; not '%.100s'",
                      accepted.names[i]);
    qa_destroy(qa);
    return ok;
}
