/* Runs a harness over the named files, with no need for libFuzzer. */
#include "base/file.h"
#include "tests/fuzz/support.h"

#include <stdio.h>
#include <sys/resource.h>

enum { MOST_KILOBYTES = 512 << 10 };

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        AUTO_BUFFER input = {0};
        fprintf(stderr, "%s\n", argv[i]);
        REQUIRE(file_read_whole(argv[i], UINT32_MAX, &input));
        /* Exactly as big as the input, so that a sanitizer sees a read past its end. */
        AUTO_FREE uint8_t *exact = xmemdup(input.items, input.count);
        LLVMFuzzerTestOneInput(exact, input.count);
        struct rusage usage;
        REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < MOST_KILOBYTES);
    }
    return EXIT_SUCCESS;
}
