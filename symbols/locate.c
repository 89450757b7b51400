#include "symbols/locate.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/debuginfod.h"
#include "symbols/vdso.h"

#include <errno.h>

static const char deleted_mark[] = " (deleted)";

bool elf_file_fits_target(const Target *target, const ElfFile *file)
{
    const uint16_t *machines = target->elf_machines;
    return file->big_endian == target->big_endian &&
           (!machines[0] || file->header.e_machine == machines[0] || file->header.e_machine == machines[1]);
}

/* Takes the file over. */
static bool accept_binary(DsoFiles *dso, ElfFile *file, const char *path)
{
    if (dso->recorded_id.size && !build_id_equal(&dso->recorded_id, &file->build_id)) {
        dso_set_problem(dso, DSO_MISMATCHED,
                        xprintf("%s has build id %s, but %s was recorded", path,
                                file->build_id.size ? build_id_text(&file->build_id).text : "none",
                                build_id_text(&dso->recorded_id).text));
    } else if (!elf_file_fits_target(dso->target, file)) {
        dso_set_problem(dso, DSO_MISMATCHED, xprintf("%s is for another architecture", path));
    } else if (!file->segments.count) {
        dso_set_problem(dso, DSO_REFUSED, xprintf("%s has no loadable segment", path));
    } else {
        dso_set_problem(dso, DSO_FOUND, NULL);
        dso->file = file;
        return true;
    }
    elf_file_close(file);
    return false;
}

bool locate_among(DsoFiles *dso, Paths *paths)
{
    for (size_t i = 0; i < paths->count && !dso->file; i++) {
        const char *path = paths->items[i];
        paths_add(&dso->tried, xstrdup(path));
        ElfFile *file = elf_file_open(path);
        if (file)
            accept_binary(dso, file, path);
        else if (errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG && !dso->problem)
            dso_set_problem(
                dso, DSO_REFUSED,
                xprintf("%s: %s", path, errno == ENOEXEC ? "damaged, or no ELF file" : file_problem(errno)));
    }
    paths_free(paths);
    return dso->file;
}

char *dso_path_when_mapped(const DsoFiles *dso)
{
    return xstrndup(dso->path, strlen(dso->path) - (ends_with(dso->path, deleted_mark) ? strlen(deleted_mark) : 0));
}

void locate_binary(DsoFiles *dso)
{
    const SearchOptions *search = dso->target->search;
    AUTO_FREE char *path = dso_path_when_mapped(dso);
    bool is_vdso = dso->kind == DSO_VDSO;
    Paths paths = {0};
    if (*path == '/')
        paths_add(&paths, search_rooted(search, path));
    search_add_cached(&paths, search, &dso->recorded_id, is_vdso ? "vdso" : "elf");
    search_add_by_build_id(&paths, search, &dso->recorded_id, "");
    if (!locate_among(dso, &paths) && !(is_vdso && vdso_find_elsewhere(dso))) {
        paths_add(&paths, debuginfod_fetch(search, FETCH_BINARY, &dso->recorded_id, NULL));
        locate_among(dso, &paths);
    }
    if (dso->file && !dso->recorded_id.size && !text_equal(path, dso->path))
        dso_set_problem(dso, DSO_UNVERIFIED, xprintf("using %s, but no build id proves it the same", dso->file->path));
    else if (!dso->file && !dso->problem)
        dso_set_problem(dso, DSO_MISSING, xstrdup("not found"));
}
