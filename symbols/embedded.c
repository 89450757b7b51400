#include "symbols/embedded.h"

#include "base/file.h"
#include "symbols/running_process.h"

#include "symbols/search.h"
#include <unistd.h>

enum { PAGE = 4096, FARTHEST_CODE = 256 << 20 };

static bool starts_binary(int fd, uint64_t offset)
{
    char magic[SELFMAG];
    return file_read_at(fd, magic, sizeof magic, offset) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static uint64_t search_back(int fd, const char *path, uint64_t code_offset)
{
    for (uint64_t start = code_offset; start && code_offset - start <= FARTHEST_CODE; start -= PAGE) {
        ElfFile *file = starts_binary(fd, start) ? elf_file_open_within(path, start) : NULL;
        if (!file)
            continue;
        bool holds_it = start == code_offset || elf_file_has_code_at(file, code_offset - start, 1);
        elf_file_close(file);
        if (holds_it)
            return start;
    }
    return 0;
}

uint64_t embedded_binary_offset(const SearchOptions *search, const DsoOrigin *origin, const char *path)
{
    /* This is asked of files without samples too, so those that are plainly libraries are spared the look. */
    if (!origin->code_offset || origin->code_offset % PAGE || strstr(path_base(path), ".so"))
        return 0;
    AUTO_FREE char *name = path_without_deleted_mark(path), *rooted = search_rooted(search, name);
    if (search->known_binaries && intern_find(search->known_binaries, rooted, strlen(rooted)) != NONE)
        return 0;
    AUTO_FREE char *live = search->symfs || is_regular_file(rooted) ? NULL : running_process_path(origin, name);
    int fd = file_open_regular(live ? live : rooted);
    if (fd < 0)
        return 0;
    struct stat status;
    bool may_hold_one =
        !starts_binary(fd, 0) && fstat(fd, &status) == 0 && origin->code_offset < (uint64_t)status.st_size;
    uint64_t start = may_hold_one ? search_back(fd, live ? live : rooted, origin->code_offset) : 0;
    close(fd);
    return start;
}
