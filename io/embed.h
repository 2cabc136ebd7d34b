/* EMBED(name, path) puts a file into the executable, as the bytes from `name` up to `name_end`, where a NUL follows. */
#ifndef IO_EMBED_H
#define IO_EMBED_H

#define EMBED(name, path)                                                                                              \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n" #name "_end:\n.byte 0\n.popsection");           \
    extern const char(name)[] __attribute__((visibility("hidden")));                                                   \
    extern const char name##_end[] __attribute__((visibility("hidden")))

#endif
