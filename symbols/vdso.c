#include "symbols/vdso.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <link.h>
#include <sys/auxv.h>

static bool fits(const DsoDescription *dso, const ElfFile *file)
{
    return file && elf_file_fits_target(dso->target, file) && file->is_64_bit != dso->origin.is_32_bit;
}

/* Without a recorded id, the kernel's release vouches for it. */
static ElfFile *own_vdso(const DsoDescription *dso)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    ElfFile *file =
        header ? elf_file_copy(header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) : NULL;
    if (fits(dso, file) && (dso->build_id.size ? build_id_equal(&dso->build_id, &file->build_id)
                                               : search_is_running_release(dso->target->kernel_release)))
        return file;
    elf_file_close(file);
    return NULL;
}

/* Distributions put their own number in place of the patch level, so only the first two are compared. */
static bool may_be_of_release(const ElfFile *file, const char *release)
{
    Cursor notes = elf_file_bytes(file, elf_file_section(file, ".note")), note = elf_take_note(&notes, "Linux", 0);
    uint32_t version = cursor_u32(&note);
    AUTO_FREE char *series = xprintf("%u.%u.", version >> 16, version >> 8 & 0xff);
    return !release || !version || starts_with(release, series);
}

/* Pipes and compressed recordings name no build ids. The cache serves if only one image in it could be the one. */
static ElfFile *only_cached_vdso(const DsoDescription *dso)
{
    AUTO_FREE char *cache = search_cache_directory(dso->target->search), *folder = path_join(cache, "[vdso]");
    DIR *listing = directory_open(folder);
    ElfFile *found = NULL;
    size_t count = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        AUTO_FREE char *path = xprintf("%s/%s/vdso", folder, entry->d_name);
        ElfFile *file = elf_file_open(path);
        if (fits(dso, file) && may_be_of_release(file, dso->target->kernel_release) && !count++)
            found = file;
        else
            elf_file_close(file);
    }
    if (listing)
        closedir(listing);
    if (count == 1)
        return found;
    elf_file_close(found);
    return NULL;
}

ElfFile *vdso_find_elsewhere(const DsoDescription *dso, SearchReport *report)
{
    ElfFile *file = own_vdso(dso);
    if (file)
        search_report_set(report, DSO_FOUND, NULL);
    else if (!dso->build_id.size && (file = only_cached_vdso(dso)))
        search_report_set(report, DSO_UNVERIFIED, xprintf("using %s, but no build id proves it the same", file->path));
    return file;
}
