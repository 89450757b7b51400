#include "symbols/debug_files.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "symbols/debuginfod.h"

#include "symbols/dwarf_image.h"
#include <errno.h>

/* What a companion file must have to be the right one. */
typedef struct {
    BuildId id;
    const uint32_t *crc;  /* checked when there is no id */
    const ElfFile *owner; /* NULL for a kernel module */
    bool is_supplement;   /* its id is in .debug_sup */
} CompanionId;

/* A link section has a name. Steps over it, and returns it or NULL. */
static const char *take_link_name(Cursor *link)
{
    const char *name = cursor_text(link);
    return name && *name ? name : NULL;
}

/* Both sides have a .debug_sup: its version, whether this is the supplement, the other's name, and their id. */
static const char *read_supplement_link(const ElfFile *file, BuildId *id)
{
    Cursor link = elf_file_bytes(file, elf_file_section(file, ".debug_sup"));
    cursor_u16(&link);
    bool is_supplement = cursor_u8(&link);
    const char *name = take_link_name(&link);
    Cursor bytes = cursor_slice(&link, cursor_varint(&link));
    *id = build_id_from(bytes.at, cursor_left(&bytes));
    return is_supplement ? NULL : name;
}

static bool has_identity(const ElfFile *file, const Target *target, const CompanionId *identity)
{
    BuildId id = file->build_id;
    if (identity->is_supplement && read_supplement_link(file, &id))
        return false;
    if (identity->owner ? file->header.e_machine != identity->owner->header.e_machine
                        : file->header.e_type != ET_REL || !elf_file_fits_target(target, file))
        return false;
    if (identity->id.size)
        return build_id_equal(&identity->id, &id);
    return !identity->owner || (identity->crc && *identity->crc == checksum_crc32(file->bytes, file->size));
}

/* Kernel modules are often packed whole, and keep that form under any name in perf's cache. */
static ElfFile *open_module(const char *path)
{
    ElfFile *file = elf_file_open(path);
    AUTO_BUFFER packed = {0};
    AUTO_BUFFER bytes = {0};
    if (file || errno != ENOEXEC || !file_read_whole(path, LIMIT_MODULE_SIZE, &packed))
        return file;
    Codec codec = codec_detect(packed.items, packed.count);
    if (codec == CODEC_NONE || !decompress(codec, packed.items, packed.count, LIMIT_MODULE_SIZE, &bytes)) {
        errno = bytes.count > LIMIT_MODULE_SIZE ? EFBIG : ENOEXEC;
        return NULL;
    }
    file = elf_file_copy(bytes.items, bytes.count);
    if (file)
        file->path = xstrdup(path);
    return file;
}

/* Prefers a file with DWARF to one with only symbols. A dwz file may hold nothing but strings. */
static ElfFile *open_companion(Paths *paths, const Target *target, const CompanionId *identity, DebugFlaws *flaws)
{
    ElfFile *best = NULL;
    DebugFlaws met = 0;
    for (size_t i = 0; i <= paths->count && !elf_file_has_dwarf(best, DWARF_FOR_SOURCES); i++) {
        AUTO_FREE char *fetched =
            i == paths->count ? debuginfod_fetch(target->search, FETCH_DEBUG_FILE, &identity->id, NULL) : NULL;
        const char *path = i < paths->count ? paths->items[i] : fetched;
        ElfFile *file = !path ? NULL : identity->owner ? elf_file_open(path) : open_module(path);
        if (path && !file)
            met |= debug_flaw_of_error(errno);
        else if (file && !file->sections.count && file->header.e_shoff)
            met |= FLAW_DAMAGED_FILE;
        bool is_better =
            file && (elf_file_has_dwarf(file, DWARF_FOR_SOURCES) ||
                     (!best && (elf_file_section(file, ".symtab") || elf_file_section(file, ".debug_str"))));
        if (is_better && has_identity(file, target, identity)) {
            elf_file_close(best);
            best = file;
        } else {
            elf_file_close(file);
        }
    }
    paths_free(paths);
    *flaws |= elf_file_has_dwarf(best, DWARF_FOR_SOURCES) ? 0 : met;
    return best;
}

ElfFile *locate_debug_file(const DsoDescription *dso, const ElfFile *file, DebugFlaws *flaws)
{
    const SearchOptions *search = dso->target->search;
    Cursor link = elf_file_bytes(file, elf_file_section(file, ".gnu_debuglink"));
    const char *link_name = take_link_name(&link);
    uint32_t crc = cursor_left(&link) >= 4 ? load_u32(link.end - 4, link.big_endian) : 0;
    AUTO_FREE char *path = path_without_deleted_mark(dso->path), *directory = path_directory(path),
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
    return open_companion(&paths, dso->target, &(CompanionId){file->build_id, link_name ? &crc : NULL, file, false},
                          flaws);
}

/* `path` ends in .ko. Debian's debug file has that very name; RHEL's and SLES's add .debug. */
static void add_module_paths(Paths *paths, const SearchOptions *search, const char *path)
{
    static const char *const suffixes[] = {"", ".xz", ".zst", ".gz"};
    AUTO_FREE char *other = starts_with(path, "/usr/") ? xstrdup(path + strlen("/usr")) : xprintf("/usr%s", path);
    const char *const places[] = {path, other, path_base(path)};
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        AUTO_FREE char *suffixed = xprintf("%s.debug", places[i]);
        search_add_in_debug_dirs(paths, search, suffixed);
        search_add_in_debug_dirs(paths, search, places[i]);
    }
    AUTO_FREE char *beside = xprintf("%s.debug", path);
    paths_add(paths, search_rooted(search, beside));
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
        AUTO_FREE char *packed = xprintf("%s%s", path, suffixes[i]);
        paths_add(paths, search_rooted(search, packed));
    }
}

ElfFile *locate_module_file(const DsoDescription *module, DebugFlaws *flaws)
{
    const SearchOptions *search = module->target->search;
    const char *suffix = *module->path == '/' ? strstr(path_base(module->path), ".ko") : NULL;
    Paths paths = {0};
    search_add_by_build_id(&paths, search, &module->build_id, ".debug");
    search_add_cached(&paths, search, &module->build_id, "debug");
    if (suffix) {
        AUTO_FREE char *path = xstrndup(module->path, (size_t)(suffix - module->path) + strlen(".ko"));
        add_module_paths(&paths, search, path);
    }
    search_add_cached(&paths, search, &module->build_id, "elf");
    search_add_by_build_id(&paths, search, &module->build_id, "");
    return open_companion(&paths, module->target, &(CompanionId){.id = module->build_id}, flaws);
}

static char *beside_real_file(const ElfFile *file, const char *name)
{
    AUTO_FREE char *real = file->path ? realpath(file->path, NULL) : NULL,
                   *directory = real ? path_directory(real) : NULL;
    return directory ? path_join(directory, name) : NULL;
}

ElfFile *locate_dwz_file(const DsoDescription *dso, const ElfFile *dwarf_file, DebugFlaws *flaws)
{
    const SearchOptions *search = dso->target->search;
    Cursor link = elf_file_bytes(dwarf_file, elf_file_section(dwarf_file, ".gnu_debugaltlink"));
    const char *name = take_link_name(&link);
    CompanionId identity = {
        .id = build_id_from(link.at, cursor_left(&link)), .owner = dwarf_file, .is_supplement = !name};
    name = name ? name : read_supplement_link(dwarf_file, &identity.id);
    if (!name)
        return NULL;
    Paths paths = {0};
    paths_add(&paths, *name == '/' ? search_rooted(search, name) : beside_real_file(dwarf_file, name));
    if (strstr(name, ".dwz/"))
        search_add_in_debug_dirs(&paths, search, strstr(name, ".dwz/"));
    search_add_by_build_id(&paths, search, &identity.id, ".debug");
    paths_add(&paths, beside_real_file(dwarf_file, path_base(name)));
    search_add_in_debug_dirs(&paths, search, path_base(name));
    DebugFlaws met = FLAW_NO_SHARED_FILE;
    ElfFile *file = open_companion(&paths, dso->target, &identity, &met);
    *flaws |= file ? 0 : met;
    return file;
}

void add_package_paths(Paths *paths, const DsoDescription *dso, const ElfFile *dwarf_file)
{
    const SearchOptions *search = dso->target->search;
    AUTO_FREE char *path = path_without_deleted_mark(dso->path), *name = xprintf("%s.dwp", path);
    paths_add(paths, search_rooted(search, name));
    if (dwarf_file->path)
        paths_add(paths, xprintf("%s.dwp", dwarf_file->path));
    paths_add(paths, beside_real_file(dwarf_file, path_base(name)));
    search_add_in_debug_dirs(paths, search, name);
    search_add_in_debug_dirs(paths, search, path_base(name));
    search_add_by_build_id(paths, search, &dwarf_file->build_id, ".dwp");
}

void add_dwo_paths(Paths *paths, const DsoDescription *dso, const ElfFile *binary, const ElfFile *dwarf_file,
                   const char *name, const char *build_directory)
{
    const SearchOptions *search = dso->target->search;
    AUTO_FREE char *as_built = path_join(*name == '/' ? NULL : build_directory, name);
    paths_add(paths, search_rooted(search, as_built));
    paths_add(paths, beside_real_file(dwarf_file, name));
    paths_add(paths, beside_real_file(dwarf_file, path_base(name)));
    if (binary)
        paths_add(paths, beside_real_file(binary, path_base(name)));
    search_add_in_debug_dirs(paths, search, name);
    search_add_in_debug_dirs(paths, search, path_base(name));
}

ElfFile *unpack_mini_debug_file(const ElfFile *file)
{
    Cursor packed = elf_file_bytes(file, elf_file_section(file, ".gnu_debugdata"));
    AUTO_BUFFER image = {0};
    if (!cursor_left(&packed) || !decompress(CODEC_XZ, packed.at, cursor_left(&packed), LIMIT_SYMBOL_LIST_SIZE, &image))
        return NULL;
    return elf_file_copy(image.items, image.count);
}
