/* Colours and symbols. The scene names inks, never colours, so that changing the theme uploads nothing.
 * The hues are those of Okabe and Ito, moved until all inks stay apart under the common colour-vision deficiencies;
 * what matters most differs in shape as well. */
#ifndef DISPLAY_THEME_H
#define DISPLAY_THEME_H

#include "qa/explain/phrases.h"

typedef uint32_t Colour; /* 0xRRGGBBAA */

typedef enum {
    INK_FAINT,
    INK_GREY,
    INK_STRONG, /* the opposite of the background */
    INK_BLUE,
    INK_SKY,
    INK_GREEN,
    INK_YELLOW,
    INK_ORANGE,
    INK_RED,
    INK_PINK,
    INK_COUNT
} Ink;

typedef enum { MARK_DOT, MARK_DIAMOND, MARK_SQUARE, MARK_TRIANGLE, MARK_CROSS, MARK_RING } Mark;

typedef enum { THEME_DARK, THEME_LIGHT, THEME_COUNT } ThemeName;
enum { RAMP_STOPS = 5, INK_CYCLE = 6 };

typedef struct {
    Colour background, panel, edge, text, muted, accent;
    Colour ink[INK_COUNT];
    Colour ramp[RAMP_STOPS]; /* for quantities; its contrast to the background rises from end to end */
} Theme;

typedef struct {
    const char *name;
    Ink ink;
    Mark mark;
} Symbol;

enum { FLAG_SYMBOL_COUNT = 5, FAULT_SYMBOL_COUNT = 6 };

extern const Theme THEMES[THEME_COUNT];
extern const Symbol CLASS_SYMBOLS[TPC_CLASS_COUNT];
extern const Symbol REMOVAL_SYMBOLS[TPC_FATE_COUNT];
extern const Symbol FLAG_SYMBOLS[FLAG_SYMBOL_COUNT];
extern const Symbol FAULT_SYMBOLS[FAULT_SYMBOL_COUNT];
extern const Symbol CHARGE_SYMBOLS[2];
extern const Symbol FATE_SYMBOLS[FATE_COUNT];
extern const Symbol VERDICT_SYMBOLS[TPC_MERGE_VERDICT_COUNT];

/* The symbol of a set of FAULT_ bits, among the FAULT_SYMBOLS. */
const Symbol *fault_symbol(unsigned faults);
/* Four bits for a cluster's rarest flag and its TpcClusterFate, and the symbols that they stand for. */
enum { CLUSTER_LOOKS = FLAG_SYMBOL_COUNT * TPC_FATE_COUNT };
int cluster_look(unsigned flags, int fate);
static inline const Symbol *flag_symbol(int look) { return &FLAG_SYMBOLS[look % FLAG_SYMBOL_COUNT]; }
static inline const Symbol *removal_symbol(int look) { return &REMOVAL_SYMBOLS[look / FLAG_SYMBOL_COUNT]; }
/* Inks for things that only need to differ from their neighbours. */
Ink cycle_ink(uint32_t index);

/* Where a value lies on the ramp, from 1 to 255; the scale is logarithmic. */
typedef struct {
    float low, high;
    const char *unit;
} Ramp;

extern const Ramp PT_RAMP, CHARGE_RAMP;
uint8_t ramp_shade(const Ramp *ramp, float value);

Colour colour_faded(Colour colour, float opacity);
/* Black or white, whichever reads better on the colour. */
Colour colour_on(Colour ground);
Colour ramp_colour(const Theme *theme, float position);

#endif
