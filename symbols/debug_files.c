#include "symbols/debug_files.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/debuginfod.h"
#include "symbols/locate.h"

/* What a companion file must have to be the right one. */
typedef struct {
    BuildId id;
    const uint32_t *crc; /* checked when there is no id */
    const ElfFile *owner;
} Identity;

static bool has_identity(const ElfFile *file, const Identity *identity)
{
    if (file->header.e_machine != identity->owner->header.e_machine)
        return false;
    if (identity->id.size)
        return build_id_equal(&identity->id, &file->build_id);
    return identity->crc && *identity->crc == checksum_crc32(file->bytes, file->size);
}

/* Prefers a file with DWARF to one with only symbols. A dwz file may hold nothing but strings. */
static ElfFile *open_companion(Paths *paths, const SearchOptions *search, const Identity *identity)
{
    ElfFile *best = NULL;
    for (size_t i = 0; i <= paths->count && !elf_file_has_dwarf(best, DWARF_FOR_SOURCES); i++) {
        AUTO_FREE char *fetched =
            i == paths->count ? debuginfod_fetch(search, FETCH_DEBUG_FILE, &identity->id, NULL) : NULL;
        const char *path = i < paths->count ? paths->items[i] : fetched;
        ElfFile *file = path ? elf_file_open(path) : NULL;
        bool is_better =
            file && (elf_file_has_dwarf(file, DWARF_FOR_SOURCES) ||
                     (!best && (elf_file_section(file, ".symtab") || elf_file_section(file, ".debug_str"))));
        if (is_better && has_identity(file, identity)) {
            elf_file_close(best);
            best = file;
        } else {
            elf_file_close(file);
        }
    }
    paths_free(paths);
    return best;
}

/* A link section starts with a name. Steps over it, and returns it or NULL. */
static const char *take_link_name(Cursor *link)
{
    size_t length = strnlen((const char *)link->at, cursor_left(link));
    return length ? (const char *)cursor_take(link, length + 1) : NULL;
}

ElfFile *locate_debug_file(const DsoFiles *dso)
{
    const SearchOptions *search = dso->target->search;
    const ElfFile *file = dso->file;
    Cursor link = elf_file_bytes(file, elf_file_section(file, ".gnu_debuglink"));
    const char *link_name = take_link_name(&link);
    uint32_t crc = cursor_left(&link) >= 4 ? load_u32(link.end - 4, link.big_endian) : 0;
    AUTO_FREE char *path = dso_path_when_mapped(dso), *directory = path_directory(path),
                   *suffixed = xprintf("%s.debug", path);

    Paths paths = {0};
    search_add_by_build_id(&paths, search, &file->build_id, ".debug");
    if (link_name) {
        AUTO_FREE char *beside = path_join(directory, link_name),
                       *hidden = xprintf("%s/.debug/%s", directory, link_name);
        paths_add(&paths, search_rooted(search, beside));
        paths_add(&paths, search_rooted(search, hidden));
        search_add_in_debug_dirs(&paths, search, beside);
        search_add_in_debug_dirs(&paths, search, link_name);
        if (starts_with(beside, "/usr/")) /* packages older than the merge of /usr */
            search_add_in_debug_dirs(&paths, search, beside + strlen("/usr"));
    }
    search_add_cached(&paths, search, &file->build_id, "debug");
    search_add_in_debug_dirs(&paths, search, suffixed);
    search_add_in_debug_dirs(&paths, search, path);
    return open_companion(&paths, search, &(Identity){file->build_id, link_name ? &crc : NULL, file});
}

static char *beside_real_file(const ElfFile *file, const char *name)
{
    AUTO_FREE char *real = file->path ? realpath(file->path, NULL) : NULL,
                   *directory = real ? path_directory(real) : NULL;
    return directory ? path_join(directory, name) : NULL;
}

ElfFile *locate_dwz_file(const DsoFiles *dso, const ElfFile *dwarf_file)
{
    const SearchOptions *search = dso->target->search;
    Cursor link = elf_file_bytes(dwarf_file, elf_file_section(dwarf_file, ".gnu_debugaltlink"));
    const char *name = take_link_name(&link);
    if (!name)
        return NULL;
    Identity identity = {.id = build_id_from(link.at, cursor_left(&link)), .owner = dwarf_file};
    Paths paths = {0};
    paths_add(&paths, *name == '/' ? search_rooted(search, name) : beside_real_file(dwarf_file, name));
    if (strstr(name, ".dwz/"))
        search_add_in_debug_dirs(&paths, search, strstr(name, ".dwz/"));
    search_add_by_build_id(&paths, search, &identity.id, ".debug");
    return open_companion(&paths, search, &identity);
}

char *locate_dwo_file(const DsoFiles *dso, const ElfFile *dwarf_file, const char *name, const char *build_directory)
{
    AUTO_FREE char *as_built = path_join(*name == '/' ? NULL : build_directory, name);
    Paths paths = {0};
    paths_add(&paths, search_rooted(dso->target->search, as_built));
    paths_add(&paths, beside_real_file(dwarf_file, name));
    paths_add(&paths, beside_real_file(dwarf_file, path_base(name)));
    char *found = NULL;
    for (size_t i = 0; i < paths.count && !found; i++)
        found = is_regular_file(paths.items[i]) ? realpath(paths.items[i], NULL) : NULL;
    paths_free(&paths);
    return found;
}
