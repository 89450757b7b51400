/* Runs a harness over the named files, with no need for libFuzzer. */
#include "base/file.h"
#include "tests/fuzz/support.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        AUTO_BUFFER input = {0};
        fprintf(stderr, "%s\n", argv[i]);
        REQUIRE(file_read_whole(argv[i], UINT32_MAX, &input));
        /* Exactly as big as the input, so that a sanitizer sees a read past its end. */
        AUTO_FREE uint8_t *exact = xmemdup(input.items, input.count);
        LLVMFuzzerTestOneInput(exact, input.count);
    }
    return EXIT_SUCCESS;
}
