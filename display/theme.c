/* The two themes and the symbols of the legend. */
#include "display/theme.h"

#include <math.h>

const Theme THEMES[THEME_COUNT] = {
    [THEME_DARK] = {.background = 0x0b0f17ff,
                    .panel = 0x151b27f2,
                    .edge = 0x2b3547ff,
                    .text = 0xe6ebf2ff,
                    .muted = 0x93a0b4ff,
                    .accent = 0x56b4e9ff,
                    .ink = {0x46546cff, 0x89999fff, 0xffffffff, 0x2f7fe0ff, 0x80d2faff, 0x01b684ff, 0xf2e743ff,
                            0xeca100ff, 0xe0560aff, 0xcf78c4ff},
                    .ramp = {0x6252c9ff, 0x3389d8ff, 0x22b3a6ff, 0x9adb5cff, 0xfff06aff}},
    [THEME_LIGHT] = {.background = 0xfbfbf9ff,
                     .panel = 0xf0f2f5f2,
                     .edge = 0xcfd5deff,
                     .text = 0x1a2230ff,
                     .muted = 0x59667aff,
                     .accent = 0x0066a8ff,
                     .ink = {0xb4bccaff, 0x748388ff, 0x000000ff, 0x005aa8ff, 0x46a9e2ff, 0x009468ff, 0xd5c500ff,
                             0xd78400ff, 0xc24400ff, 0xba60acff},
                     .ramp = {0xa5d96aff, 0x35b08aff, 0x24819eff, 0x364c9cff, 0x440154ff}},
};

const Symbol CLASS_SYMBOLS[TPC_CLASS_COUNT] = {
    [TPC_CLASS_UNATTACHED] = {"unattached", INK_GREY, MARK_DOT}, [TPC_CLASS_LOOPER] = {"looper", INK_PINK, MARK_DOT},
    [TPC_CLASS_ADJACENT] = {"adjacent", INK_YELLOW, MARK_DOT},   [TPC_CLASS_REJECTED] = {"rejected", INK_RED, MARK_DOT},
    [TPC_CLASS_ON_TRACK] = {"on a track", INK_BLUE, MARK_DOT},
};

const Symbol REMOVAL_SYMBOLS[TPC_FATE_COUNT] = {
    [TPC_FATE_PROTECTED] = {"protected", INK_BLUE, MARK_DOT},
    [TPC_FATE_UNATTACHED] = {"unattached", INK_GREY, MARK_DOT},
    [TPC_FATE_USELESS] = {"useless", INK_ORANGE, MARK_DOT},
};

/* After the first, in the order of the TPC_CLUSTER_ bits. */
const Symbol FLAG_SYMBOLS[FLAG_SYMBOL_COUNT] = {
    {"none", INK_FAINT, MARK_DOT}, {"split pad", INK_YELLOW, MARK_DOT}, {"split time", INK_RED, MARK_DOT},
    {"edge", INK_SKY, MARK_DOT},   {"single", INK_GREEN, MARK_DOT},
};

/* After the first, in the order of the FAULT_ bits. */
const Symbol FAULT_SYMBOLS[FAULT_SYMBOL_COUNT] = {
    {"sound", INK_GREY, MARK_DOT}, {"fake", INK_RED, MARK_DOT},  {"clone", INK_YELLOW, MARK_DOT},
    {"lost", INK_PINK, MARK_DOT},  {"split", INK_SKY, MARK_DOT}, {"mismerged", INK_GREEN, MARK_DOT},
};

const Symbol CHARGE_SYMBOLS[2] = {{"negative", INK_SKY, MARK_DOT}, {"positive", INK_ORANGE, MARK_DOT}};

const Ramp PT_RAMP = {0.08F, 2, "GeV/c"}, CHARGE_RAMP = {20, 500, "ADC"};

const Symbol FATE_SYMBOLS[FATE_COUNT] = {
    [TPC_ORIGIN_KEPT] = {FATE_NAMES[TPC_ORIGIN_KEPT], INK_GREY, MARK_DOT},
    [TPC_ORIGIN_REPLACED] = {FATE_NAMES[TPC_ORIGIN_REPLACED], INK_YELLOW, MARK_DIAMOND},
    [TPC_ORIGIN_FILLED] = {FATE_NAMES[TPC_ORIGIN_FILLED], INK_GREEN, MARK_SQUARE},
    [TPC_ORIGIN_EXTENDED] = {FATE_NAMES[TPC_ORIGIN_EXTENDED], INK_SKY, MARK_TRIANGLE},
    [TPC_ORIGIN_DROPPED] = {FATE_NAMES[TPC_ORIGIN_DROPPED], INK_RED, MARK_CROSS},
    [FATE_REJECTED] = {FATE_NAMES[FATE_REJECTED], INK_PINK, MARK_RING},
};

const Symbol VERDICT_SYMBOLS[TPC_MERGE_VERDICT_COUNT] = {
    [TPC_MERGE_ACCEPTED] = {VERDICT_NAMES[TPC_MERGE_ACCEPTED], INK_GREEN, MARK_SQUARE},
    [TPC_MERGE_UNREACHABLE] = {VERDICT_NAMES[TPC_MERGE_UNREACHABLE], INK_PINK, MARK_RING},
    [TPC_MERGE_CUT_CHI2] = {VERDICT_NAMES[TPC_MERGE_CUT_CHI2], INK_RED, MARK_CROSS},
    [TPC_MERGE_OUTBID] = {VERDICT_NAMES[TPC_MERGE_OUTBID], INK_YELLOW, MARK_DIAMOND},
};

const Symbol *fault_symbol(unsigned faults) { return &FAULT_SYMBOLS[__builtin_ffs((int)faults)]; }

uint8_t ramp_shade(const Ramp *ramp, float value) {
    const float position = logf(value / ramp->low) / logf(ramp->high / ramp->low);
    return (uint8_t)(1 + 254 * fminf(1, fmaxf(0, position)));
}

int cluster_look(unsigned flags, int fate) {
    int symbol = FLAG_SYMBOL_COUNT - 1;
    while (symbol > 0 && !(flags >> (symbol - 1) & 1)) symbol--;
    return fate * FLAG_SYMBOL_COUNT + symbol;
}

Ink cycle_ink(uint32_t index) {
    static const Ink CYCLE[INK_CYCLE] = {INK_SKY, INK_ORANGE, INK_GREEN, INK_PINK, INK_YELLOW, INK_BLUE};
    return CYCLE[index % INK_CYCLE];
}

Colour colour_faded(Colour colour, float opacity) {
    return (colour & 0xffffff00) | (Colour)((float)(colour & 0xff) * opacity);
}

Colour colour_on(Colour ground) {
    const unsigned brightness = 3 * (ground >> 24) + 6 * (ground >> 16 & 0xff) + (ground >> 8 & 0xff);
    return brightness > 1200 ? 0x000000ff : 0xffffffff;
}

Colour ramp_colour(const Theme *theme, float position) {
    const float scaled = position * (RAMP_STOPS - 1);
    const int stop = scaled < RAMP_STOPS - 2 ? (int)scaled : RAMP_STOPS - 2;
    Colour mixed = 0xff;
    for (int shift = 8; shift < 32; shift += 8) {
        const float from = (float)(theme->ramp[stop] >> shift & 0xff);
        const float to = (float)(theme->ramp[stop + 1] >> shift & 0xff);
        mixed |= (Colour)(from + (to - from) * (scaled - (float)stop)) << shift;
    }
    return mixed;
}
