/* Settings by name, for whatever the table holds. */
#include "tests/support/helpers.h"

#include <math.h>
#include <stdio.h>

#include "tpctrack.h"

static TpcSettings *settings;
static void create(void) { settings = tpc_settings_create(); }
static void destroy(void) { tpc_settings_destroy(settings); }

static int first_of(TpcSettingType type) {
    int index = 0;
    while (tpc_setting_info(index)->type != type) index++;
    return index;
}

static void assert_reads(int index, const char *text, double value) {
    TpcError error;
    ASSERT_OK(tpc_settings_set(settings, tpc_setting_info(index)->name, text, &error));
    ck_assert_double_eq(tpc_settings_get(settings, index), value);
}

static void assert_refuses(int index, const char *text) {
    TpcError error;
    const double before = tpc_settings_get(settings, index);
    const char *name = tpc_setting_info(index)->name;
    ck_assert_msg(!tpc_settings_set(settings, name, text, &error), "%s takes '%s'", name, text);
    ck_assert_int_eq(error.status, TPC_BAD_INPUT);
    ASSERT_CONTAINS(error.message, name);
    ck_assert_double_eq(tpc_settings_get(settings, index), before);
}

START_TEST(every_default_is_allowed_and_reads_back) {
    for (int i = 0; i < tpc_setting_count(); i++) {
        char text[64];
        ck_assert_int_eq(tpc_setting_find(tpc_setting_info(i)->name), i);
        tpc_settings_format(settings, i, text, sizeof text);
        assert_reads(i, text, (float)tpc_setting_info(i)->initial);
    }
}
END_TEST

START_TEST(numbers_keep_to_their_range) {
    for (int i = 0; i < tpc_setting_count(); i++) {
        const TpcSettingInfo *info = tpc_setting_info(i);
        if (info->type != TPC_SETTING_INTEGER && info->type != TPC_SETTING_REAL) continue;
        const double edges[] = {info->min, info->max, info->min - 1 - fabs(info->min), info->max + 1 + fabs(info->max)};
        for (int edge = 0; edge < 4; edge++) {
            char text[64];
            snprintf(text, sizeof text, "%.17g", edges[edge]);
            if (edge < 2)
                assert_reads(i, text, info->type == TPC_SETTING_REAL ? (float)edges[edge] : edges[edge]);
            else
                assert_refuses(i, text);
        }
    }
}
END_TEST

START_TEST(nonsense_is_refused) {
    static const char *const texts[] = {"", "nan", "inf", "1x", "1e999", "maybe"};
    for (int i = 0; i < tpc_setting_count(); i++)
        for (int text = 0; text < COUNT_OF(texts); text++) assert_refuses(i, texts[text]);
    char half[64];
    snprintf(half, sizeof half, "%.1f", tpc_setting_info(first_of(TPC_SETTING_INTEGER))->min + 0.5);
    assert_refuses(first_of(TPC_SETTING_INTEGER), half);
}
END_TEST

START_TEST(a_real_reads_back_to_the_last_bit) {
    const int index = first_of(TPC_SETTING_REAL);
    const float value = nextafterf((float)tpc_setting_info(index)->max, -INFINITY);
    char text[64];
    snprintf(text, sizeof text, "%a", value);
    assert_reads(index, text, value);
    tpc_settings_format(settings, index, text, sizeof text);
    assert_reads(index, text, value);
}
END_TEST

START_TEST(switches_and_choices_take_words_and_numbers) {
    assert_reads(first_of(TPC_SETTING_SWITCH), "Off", 0);
    assert_reads(first_of(TPC_SETTING_SWITCH), "yes", 1);
    assert_refuses(first_of(TPC_SETTING_SWITCH), "2");
    const int choice = first_of(TPC_SETTING_CHOICE);
    char word[64];
    ck_assert_int_eq(sscanf(tpc_setting_info(choice)->choices, "%*[^|]|%63[^|]", word), 1);
    assert_reads(choice, "0", 0);
    assert_reads(choice, word, 1);
    assert_refuses(choice, "9");
}
END_TEST

START_TEST(a_misspelt_name_gets_a_suggestion) {
    TpcError error;
    ck_assert(!tpc_settings_set(settings, "rebiuld", "0", &error));
    ck_assert_str_eq(error.message, "unknown setting 'rebiuld'; did you mean 'rebuild'?");
}
END_TEST

Suite *settings_suite(void) {
    Suite *suite = suite_create("settings");
    TCase *tests = add_case(suite);
    tcase_add_checked_fixture(tests, create, destroy);
    ADD_TESTS(tests, every_default_is_allowed_and_reads_back, numbers_keep_to_their_range, nonsense_is_refused,
              a_real_reads_back_to_the_last_bit, switches_and_choices_take_words_and_numbers,
              a_misspelt_name_gets_a_suggestion);
    return suite;
}
