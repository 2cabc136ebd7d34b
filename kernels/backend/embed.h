/* Lets the assembler put a file into the executable. CMake writes the sources that use this. */
#ifndef TPC_EMBED_H
#define TPC_EMBED_H

/* Defines `symbol` as the file's bytes and a NUL. */
#define EMBED(symbol, path)                                                                                            \
    __asm__(".pushsection .rodata\n.balign 64\n.global " #symbol "\n.hidden " #symbol "\n" #symbol ":\n"               \
            ".incbin \"" path "\"\n.byte 0\n.popsection");                                                             \
    extern const char symbol[]; /* NOLINT(bugprone-macro-parentheses) */

#endif
