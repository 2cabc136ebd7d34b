/* One table says which histograms share a plot. */
#include "qa/page/gallery.h"

#include <math.h>
#include <string.h>

#include "io/text/record.h"
#include "qa/page/plot.h"
#include "qa/page/svg.h"

/* A part of a histogram's name, and its entry in the legend. A list of them ends with {0}. */
typedef struct {
    const char *name, *label;
} Variant;

/* Each variant names a series: prefix, the variant, suffix. A list of plots ends with {0}. */
typedef struct {
    const char *title, *prefix;
    const Variant *variants;
    const char *suffix;
    bool logarithmic;
} PlotInfo;

static const Variant ALONE[] = {{"", NULL}, {0}};
static const Variant FINDABLE[] = {
    {"FindablePrim", "findable primaries"}, {"FindableSec", "findable secondaries"}, {0}};
static const Variant SAMPLES[] = {{"FindablePrim", "findable primaries"},
                                  {"FindableSec", "findable secondaries"},
                                  {"Prim", "all primaries"},
                                  {"Sec", "all secondaries"},
                                  {0}};
static const Variant PARAMETERS[] = {
    {"Y", "y"}, {"Z", "z"}, {"Phi", "sin φ"}, {"Lambda", "tan λ"}, {"Pt", "q/p_{T} "}, {"Time", "time"}, {0}};
static const Variant TIMED[] = {{"Core", "core particles"}, {"Sec", "secondaries"}, {0}};
static const Variant VERTEX[] = {{"Time", "time"}, {"Z", "z"}, {0}};
static const Variant COORDINATES[] = {{"Y", "y"}, {"Z", "z"}, {0}};
static const Variant CLASSES[] = {{"Attached", "on a track"},
                                  {"Wrong", "of which wrongly"},
                                  {"Looper", "looper's path"},
                                  {"Rejected", "rejected"},
                                  {"Adjacent", "adjacent"},
                                  {"Unattached", "unattached"},
                                  {0}};
static const Variant ORIGINS[] = {
    {"Replaced", "replaced"}, {"Filled", "filled"}, {"Extended", "extended"}, {"Dropped", "dropped"}, {0}};
static const Variant MERGES[] = {
    {"Within", "within a sector"}, {"Across", "across sectors"}, {"Electrode", "electrode"}, {"Legs", "legs"}, {0}};
static const Variant PAIRS[] = {{"Right", "same particle"}, {"Wrong", "different particles"}, {0}};

/* clang-format off */
#define RATES(variants, suffix) \
    {"Efficiency", "efficiency", variants, suffix, false}, \
    {"Clone rate", "cloneRate", variants, suffix, false}, \
    {"Fake rate", "fakeRate", variants, suffix, false}
#define WIDTHS(suffix, logarithmic) \
    {"Resolution in y", "width_Y", ALONE, suffix, false}, \
    {"Resolution in z", "width_Z", ALONE, suffix, false}, \
    {"Resolution in p_{T}", "width_Pt", ALONE, suffix, logarithmic}, \
    {"Resolution in #varphi", "width_Phi", ALONE, suffix, logarithmic}, \
    {"Resolution in #lambda", "width_Lambda", ALONE, suffix, logarithmic}, \
    {"Resolution in collision time", "width_Time", ALONE, suffix, false}
#define CLUSTER_AXES(title, prefix) \
    {title, prefix, COORDINATES, "_vs_Row", false}, \
    {title, prefix, COORDINATES, "_vs_Drift", false}, \
    {title, prefix, COORDINATES, "_vs_Angle", false}, \
    {title, prefix, COORDINATES, "_vs_Charge", false}, \
    {title, prefix, COORDINATES, "_vs_Occupancy", false}

static const struct {
    const char *title, *text;
    const PlotInfo *plots;
} SECTIONS[] = {
    {"Efficiency, clones and fakes",
     "Particles with 10 clusters, or 70 to be findable; |η| ≤ 0.9; from 0.1 GeV/c. An axis lifts the cut on "
     "its own quantity. A track is fake below 90% purity. Bars are 68.3% intervals.",
     (const PlotInfo[]){RATES(SAMPLES, "VsPt"), RATES(FINDABLE, "VsEta"), RATES(FINDABLE, "VsPhi"),
                        RATES(FINDABLE, "VsY"), RATES(FINDABLE, "VsZ"), {0}}},
    {"Resolution and pulls",
     "Findable primaries, at the track's inner end. A width is half of the central 68.3% interval.",
     (const PlotInfo[]){WIDTHS("_vs_Pt", true), WIDTHS("_vs_Eta", false),
                        {"Width of the pulls", "pull_width_", PARAMETERS, "_vs_Pt", false},
                        {"Width of the pulls", "pull_width_", PARAMETERS, "_vs_Eta", false},
                        {"Mean of the pulls", "pull_mean_", PARAMETERS, "_vs_Pt", false},
                        {"Bias in p_{T}", "mean_Pt", ALONE, "_vs_Pt", false}, {0}}},
    {"Collision times", "Core particles, and secondaries that come through the inner wall.",
     (const PlotInfo[]){{"Deviation from the true time", "time0Deviation", TIMED, "", false},
                        {"Stated error of the time", "time0Error", TIMED, "", false},
                        {"Pull of the time", "time0Pull", TIMED, "", true},
                        {"Collisions that are found", "collisionEfficiency", ALONE, "VsSize", false},
                        {"Pulls of the found collisions", "collisionPull", VERTEX, "", false}, {0}}},
    {"Clusters", "Against pT, a cluster with n labels counts 1/n for each of its particles.",
     (const PlotInfo[]){{"Cluster attachment", "clusterShare", CLASSES, "", false},
                        {"Cluster attachment", "clusterShare", CLASSES, "VsRow", false},
                        {"Clusters", "clXY", ALONE, "", false}, {0}}},
    {"Cluster residuals and pulls",
     "Each fitted hit against its track, fitted without it; these need no truth. Where the tracker's errors are right, "
     "the pulls have a width of 1. The angle is that to the row's normal for y, and the dip angle for z.",
     (const PlotInfo[]){CLUSTER_AXES("Width of the cluster pulls", "cluster_pull_width_"),
                        CLUSTER_AXES("Width of the cluster residuals", "cluster_width_"),
                        {"Mean of the cluster residuals", "cluster_mean_", COORDINATES, "_vs_Row", false},
                        {"Mean of the cluster residuals", "cluster_mean_", COORDINATES, "_vs_Drift", false}, {0}}},
    {"Rebuild", "It is right to take a cluster of the track's particle, and to drop any other.",
     (const PlotInfo[]){{"Hits that the rebuild changed", "hitShare", ORIGINS, "VsRow", true},
                        {"How often it was right", "rightly", ORIGINS, "VsRow", false}, {0}}},
    {"Merges", "A merge is right if most hits of either track are from the same particle.",
     (const PlotInfo[]){{"Right merges", "mergeShare", MERGES, "VsPt", false},
                        {"Candidates within a sector", "pairsWithin", PAIRS, "Chi2", true},
                        {"Candidates across sectors", "pairsAcross", PAIRS, "Chi2", true},
                        {"Candidates across the electrode", "pairsElectrode", PAIRS, "Chi2", true},
                        {"Candidates among looper legs", "pairsLegs", PAIRS, "Chi2", true}, {0}}},
    {"Tracks and dE/dx", "All tracks; these need no truth.",
     (const PlotInfo[]){{"Hits per track", "nclusters", ALONE, "", false},
                        {"Fit quality", "trackChi2", ALONE, "", false},
                        {"Transverse momentum", "trackPt", ALONE, "", true},
                        {"Pseudorapidity", "trackEta", ALONE, "", false},
                        {"Azimuth", "trackPhi", ALONE, "", false},
                        {"dE/dx from the total charge", "dedxTotalVsP", ALONE, "", false},
                        {"dE/dx from the peak charge", "dedxPeakVsP", ALONE, "", false}, {0}}},
    {"TRD", "A primary that left four tracklets is matched if one of its tracks has three of them.",
     (const PlotInfo[]){{"Matching efficiency", "trdEfficiencyVsPt", ALONE, "", false},
                        {"Wrong tracklets", "trdWrongShareVsPt", ALONE, "", false},
                        {"Tracks with tracklets", "trdMatchedShareVsPt", ALONE, "", false},
                        {"Tracklets per matched track", "trdTracklets", ALONE, "", false},
                        {"Match quality", "trdChi2", ALONE, "", false}, {0}}},
};
/* clang-format on */

/* The settings that cut on what a plot has along x. */
static const struct {
    const char *prefix, *setting;
} CUTS[] = {{"pairsWithin", "merge_chi2"},
            {"pairsAcross", "merge_chi2"},
            {"pairsElectrode", "merge_chi2"},
            {"pairsLegs", "looper_chi2"}};

static double setting_of(const PlottedRun *run, const char *name) {
    return run ? json_number_at(json_object_get(run->record, "settings"), name) : 0;
}

/* The series that have entries in either run. */
static Plot find_series(const PlotInfo *info, const PlottedRun *now, const PlottedRun *base) {
    Plot plot = {.title = info->title, .logarithmic = info->logarithmic};
    for (size_t i = 0; i < sizeof CUTS / sizeof *CUTS; i++) {
        if (strcmp(CUTS[i].prefix, info->prefix) != 0) continue;
        plot.cut_name = CUTS[i].setting;
        plot.cut = setting_of(now, plot.cut_name);
        plot.base_cut = setting_of(base, plot.cut_name);
    }
    for (int i = 0; i < PLOT_SERIES && info->variants[i].name; i++) {
        const String name = string_format("%s%s%s", info->prefix, info->variants[i].name, info->suffix);
        const PlotSeries series = {qa_find_histogram(now->histograms, name.text),
                                   base ? qa_find_histogram(base->histograms, name.text) : NULL,
                                   info->variants[i].label, i};
        if (series.now && (series.now->entries > 0 || (series.base && series.base->entries > 0)))
            plot.series[plot.count++] = series;
    }
    return plot;
}

static void draw(FILE *file, const Plot *plot) {
    const PlotSeries *first = &plot->series[0];
    if (!first->now->y.bins) {
        plot_series(file, plot);
        return;
    }
    if (first->base) plot_map(file, first->base, string_format("%s: base", plot->title).text);
    plot_map(file, first->now, string_format("%s%s", plot->title, first->base ? ": new" : "").text);
}

/* It has no series if there is no such plot. */
static Plot find_plot(const char *name, const PlottedRun *now, const PlottedRun *base) {
    for (size_t i = 0; i < sizeof SECTIONS / sizeof *SECTIONS; i++)
        for (const PlotInfo *info = SECTIONS[i].plots; info->title; info++)
            if (!strcmp(string_format("%s%s", info->prefix, info->suffix).text, name))
                return find_series(info, now, base);
    return (Plot){0};
}

bool gallery_has(const char *name, const PlottedRun *now, const PlottedRun *base) {
    return find_plot(name, now, base).count > 0;
}

void gallery_plot(Document *page, const char *name, const PlottedRun *now, const PlottedRun *base) {
    const Plot plot = find_plot(name, now, base);
    if (plot.count) draw(page->file, &plot);
}

void gallery_main_plots(Document *page, const PlottedRun *now, const PlottedRun *base) {
    enum { MOST = 6 };
    static const char *const NAMES[] = {"efficiencyVsPt",   "cloneRateVsPt", "fakeRateVsPt",
                                        "width_Pt_vs_Pt",   "nclusters",     "cluster_pull_width__vs_Row",
                                        "trackChi2",        "trackPt",       "trackPhi",
                                        "clusterShareVsRow"};
    fputs("<div class=\"plots first\">\n", page->file);
    for (size_t i = 0, drawn = 0; i < sizeof NAMES / sizeof *NAMES && drawn < MOST; i++) {
        drawn += gallery_has(NAMES[i], now, base);
        gallery_plot(page, NAMES[i], now, base);
    }
    fputs("</div>\n", page->file);
}

void gallery_write(Document *page, const PlottedRun *now, const PlottedRun *base) {
    if (base) {
        document_heading(page, "About the plots");
        document_paragraph(page, TONE_PLAIN,
                           "The base is dashed. The bars on a ratio take the two runs as independent; on the same "
                           "data they are an upper limit, and the table of figures is sharper.");
    }
    for (size_t i = 0; i < sizeof SECTIONS / sizeof *SECTIONS; i++) {
        bool begun = false;
        for (const PlotInfo *info = SECTIONS[i].plots; info->title; info++) {
            const Plot plot = find_series(info, now, base);
            if (plot.count == 0) continue;
            if (!begun) {
                document_heading(page, SECTIONS[i].title);
                document_paragraph(page, TONE_PLAIN, "%s", SECTIONS[i].text);
                fputs("<div class=\"plots\">\n", page->file);
            }
            begun = true;
            draw(page->file, &plot);
        }
        if (begun) fputs("</div>\n", page->file);
    }
}

enum { BAR_WIDTH = 560, BAR_LEFT = 170, BAR_RIGHT = 540, BAR_TOP = 30, BAR_PITCH = 20, BAR_FOOT = 44, BARS = 20 };

static double base_median(const Timings *base, const Timing *kernel) {
    const Timing *found = base ? timings_find(base, kernel) : NULL;
    return found ? found->median : 0;
}

/* Returns how many there are, the slowest first. */
static int find_slowest(const Timings *timings, const Timing *slowest[BARS + 1]) {
    int count = 0;
    for (const Timing *kernel = timings->kernels; kernel < timings->kernels + timings->count; kernel++) {
        int place = count;
        for (; place > 0 && slowest[place - 1]->median < kernel->median; place--) slowest[place] = slowest[place - 1];
        slowest[place] = kernel;
        count += count < BARS;
    }
    return count;
}

void gallery_kernels(Document *page, const Timings *now, const Timings *base) {
    FILE *file = page->file;
    const Timing *kernels[BARS + 1];
    const int count = find_slowest(now, kernels);
    if (count == 0) return;
    double longest = 1e-3;
    for (int i = 0; i < count; i++) longest = fmax(longest, fmax(kernels[i]->median, base_median(base, kernels[i])));
    const double bottom = BAR_TOP + 12 + count * BAR_PITCH, split = base ? 5 : 0;
    const Panel panel = {{0, 1.22 * longest, BAR_LEFT, BAR_RIGHT, false}, {0, 1, bottom, BAR_TOP, false}};
    svg_begin(file, "kernels", base ? "The slowest kernels (grey: base)" : "The slowest kernels, with their stages",
              BAR_WIDTH, bottom + BAR_FOOT);
    svg_x_axis(file, &panel, "median time (ms)");
    for (int i = 0; i < count; i++) {
        const double y = BAR_TOP + 4 + i * BAR_PITCH;
        const double end = scale_at(&panel.x, kernels[i]->median),
                     base_end = scale_at(&panel.x, base_median(base, kernels[i]));
        svg_text(file, BAR_LEFT - 6, y + 12, "end", kernels[i]->name);
        if (base) svg_box(file, BAR_LEFT, y, base_end - BAR_LEFT, split, "#9aa4af");
        svg_box(file, BAR_LEFT, y + split, end - BAR_LEFT, 15 - split, svg_colour(kernels[i]->stage_number));
        svg_text(file, fmax(end, base_end) + 5, y + 12, "start", kernels[i]->stage);
    }
    svg_frame(file, &panel);
    svg_end(file);
}
