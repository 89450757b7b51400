/* An ELF file: its tables, symbols, stubs, call frame information, inline frames, lines and instructions. */
#include "base/limits.h"
#include "base/map.h"
#include "symbols/dso_kinds.h"
#include "symbols/resolve.h"
#include "tests/fuzz/support.h"

#include <unistd.h>

enum { PLACES_A_SECTION = 12, MOST_PLACES = 48 };

/* Spread over the code, in rising order. */
static size_t choose_places(const ElfFile *file, uint64_t choice, ResolvedLocation *places)
{
    size_t count = 0;
    vec_foreach (section, &file->sections) {
        uint64_t step = section->header.sh_size / PLACES_A_SECTION + 1;
        for (uint64_t i = 0; i < PLACES_A_SECTION && (section->header.sh_flags & SHF_EXECINSTR); i++) {
            uint64_t address = section->header.sh_addr + i * step + choice % step;
            if (count < MOST_PLACES && (!count || address > places[count - 1].address))
                places[count++].address = address;
        }
    }
    return count;
}

static void examine(DsoFiles *binary, uint64_t choice)
{
    ResolvedLocation places[MOST_PLACES] = {0};
    size_t count = choose_places(binary->file, choice, places);
    exercise_locations(binary, places, count, choice);
    for (const ResolvedLocation *place = places; place < places + count; place++)
        REQUIRE(place->scope_count <= LIMIT_INLINE_DEPTH && (!place->symbol || place->start <= place->address));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memory_file(data, size);
    AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);
    const Target target = {.search = fixture_search("none")};
    DsoFiles *binary = dso_files_new(&(DsoDescription){.kind = DSO_FILE, .path = "/program", .target = &target});
    dso_attach_file(binary, elf_file_open(path));
    if (binary->file)
        examine(binary, hash_bytes(data, size));
    dso_files_free(binary);
    close(fd);
    return 0;
}
