/* Every setting at both ends of its range: the run ends, its result is sound, and all backends agree. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

#include "context/settings_table.h"

/* Something for every stage: a gap, a sector border, the electrode, a turn, and a neighbour to share hits with. */
static void draw(void) {
    sketch_begin();
    sketch_erase(sketch_fly((Flight){.z = -25, .phi = 55 * DEGREE, .tgl = 0.2, .qpt = 2, .time0 = 300}), 70, 110);
    sketch_fly((Flight){.z = -25, .phi = 55.1 * DEGREE, .tgl = 0.2, .qpt = 2.1, .time0 = 300, .length = 110});
    sketch_fly(looper_around(170, 150 * DEGREE, 20, 40, 0.2, 1));
    sketch_finish();
}

START_TEST(a_setting_at_either_end_of_its_range_gives_a_sound_result) {
    draw();
    ck_assert_uint_ge(trial_track()->tracks.count, 2);
    for (int i = 0; i < tpc_setting_count(); i++) {
        const TpcSettingInfo *info = tpc_setting_info(i);
        /* Sector 2 has tracks, and stands for all. */
        if (i >= chamber_gain_setting(0) && !strstr(info->name, "chamber_gain_2_")) continue;
        const double usual = tpc_settings_get(trial.settings, i), ends[] = {info->min, info->max};
        for (int end = 0; end < 2; end++) {
            if (ends[end] == usual) continue;
            trial_set(info->name, ends[end]);
            trial_track();
        }
        trial_set(info->name, usual);
    }
}
END_TEST

SUITE(extreme_settings, a_setting_at_either_end_of_its_range_gives_a_sound_result)
