/* Every parser, behind one call that the property tests and the fuzzer share. Each works in a folder of its name,
 * in which test_parsers.c has laid a valid file, the seed, and all else that reading it takes. */
#ifndef TESTS_SUPPORT_PARSERS_H
#define TESTS_SUPPORT_PARSERS_H

#include "tpctrack.h"

typedef struct {
    const char *name, *file;
    bool (*read)(TpcError *error); /* reads the file in the present folder, and uses what it read */
} Parser;

extern const Parser PARSERS[]; /* ends with {0} */

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Sample;

/* The first byte of `input` says what the rest is: the whole file, changes to the seed, or changes to one member of
 * an archive, whose checksum is then made right. Returns whether the parser accepted the file, and aborts if it
 * refuses without a message or accepts what breaks its promises. */
bool parser_try(const Parser *parser, Sample seed, Sample input);

enum { INPUT_WHOLE, INPUT_CHANGES, INPUT_MEMBER_CHANGES, INPUT_KINDS };
enum { CHANGE_SIZE = 9 }; /* a byte for the kind of change, a u32 for the place, and four bytes of value */

#endif
