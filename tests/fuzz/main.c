/* libFuzzer's entry points. The present folder is named after the parser; scripts/fuzz.sh sees to that. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/path.h"
#include "tests/support/parsers.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    String folder;
    const Parser *parser = PARSERS;
    if (!getcwd(folder.text, sizeof folder.text)) abort();
    while (parser->name && strcmp(parser->name, path_name(folder.text)) != 0) parser++;
    struct stat status;
    const int descriptor = open("seed", O_RDONLY);
    if (!parser->name || descriptor < 0 || fstat(descriptor, &status) != 0) abort();
    void *seed = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    parser_try(parser, (Sample){seed, (size_t)status.st_size}, (Sample){bytes, size});
    munmap(seed, (size_t)status.st_size);
    return 0;
}
