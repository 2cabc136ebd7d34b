#include "tests/support/full_sample.h"

#include "sim/full/digitiser.h"
#include "tests/support/helpers.h"

static void *copy_of(const void *items, size_t count, size_t size) {
    void *copy = malloc(count * size + 1);
    REQUIRE(copy);
    return count ? memcpy(copy, items, count * size) : copy;
}

static SectorDigits copy_digits(const SectorDigits *digits) {
    SectorDigits copy = {.digits = copy_of(digits->digits, digits->count, sizeof(Digit)), .count = digits->count};
    if (!digits->label_start) return copy;
    copy.label_start = copy_of(digits->label_start, digits->count + 1, sizeof *copy.label_start);
    copy.labels = copy_of(digits->labels, digits->label_start[digits->count], sizeof *copy.labels);
    return copy;
}

RawEvent full_sample(FullOptions options, int first_sector, int end_sector) {
    TpcError error;
    Frame frame;
    FullSim *sim = full_sim_create(&options, &error);
    ASSERT_OK(sim && frame_build(&frame, sim, 0, &error));
    Digitiser *digitiser = digitiser_create(&frame, &error);
    ASSERT_OK(digitiser);
    RawEvent event = {.bz = sim->library.bz, .frame_bins = full_sim_frame_bins(sim)};
    for (int sector = first_sector; sector < end_sector; sector++) {
        const SectorDigits *digits = digitiser_run(digitiser, sector, &error);
        ASSERT_OK(digits);
        event.sectors[sector] = copy_digits(digits);
    }
    digitiser_destroy(digitiser);
    event.truth = frame.truth;
    frame.truth = (Truth){0};
    frame_free(&frame);
    full_sim_destroy(sim);
    return event;
}
