#include "model/code/sources.h"

#include "base/file.h"
#include "base/file_key.h"
#include "base/limits.h"
#include "base/text.h"
#include "symbols/debuginfod.h"

#include "symbols/search.h"
#include <errno.h>
#include <sys/stat.h>

/* OLD must match whole components. An OLD of "." or "" takes any relative path. */
static char *apply_map(const char *map, const char *path)
{
    const char *replacement = strchr(map, '=') + 1;
    AUTO_FREE char *old = path_normalize(xstrndup(map, (size_t)(replacement - map) - 1));
    size_t length = strlen(old);
    bool matches = length ? starts_with(path, old) && (!path[length] || path[length] == '/' || old[length - 1] == '/')
                          : *path != '/';
    if (!matches)
        return NULL;
    return path[length] ? path_join(replacement, path + length) : xstrdup(replacement);
}

static void list_candidates(Paths *paths, const SearchOptions *search, const char *path, const char *binary_path)
{
    vec_foreach (map, &search->source_maps)
        paths_add(paths, apply_map(*map, path));
    paths_add(paths, search_rooted(search, path));
    if (*path == '/')
        return;
    AUTO_FREE char *directory = path_directory(binary_path), *beside = path_join(directory, path);
    AUTO_FREE char *packaged = path_join("/usr/src/debug", path);
    paths_add(paths, search_rooted(search, beside));
    paths_add(paths, search_rooted(search, packaged));
}

static bool try_path(Sources *sources, SourceEntry *entry, const char *path)
{
    struct stat status;
    /* Files under /proc and /sys claim no size or one page, and reading some of them waits or has effects. */
    if (!path || stat(path, &status) != 0 || (!status.st_blocks && !status.st_size) || !S_ISREG(status.st_mode))
        return false;
    sources->bytes.count = 0;
    if (!file_read_whole(path, LIMIT_SOURCE_SIZE, &sources->bytes)) {
        if (entry->status == SOURCE_MISSING) {
            entry->problem = errno;
            entry->status = errno == EFBIG ? SOURCE_TOO_BIG : SOURCE_UNREADABLE;
            entry->path = arena_strdup(&sources->memory, path);
        }
        return false;
    }
    entry->path = arena_strdup(&sources->memory, path);
    entry->source.modified = status.st_mtime;
    entry->modified_exactly = wall_time_of(status.st_mtim);
    return true;
}

static bool try_java_package(Sources *sources, SourceEntry *entry)
{
    StringVec paths = {0};
    java_sources_add(&sources->java_projects, sources->search, entry->source.path, sources->cancel, &paths);
    const bool found = paths.count && try_path(sources, entry, paths.items[0]);
    if (found && paths.count > 1) {
        AUTO_FREE char *doubt = xprintf("%s has the same class", paths.items[1]);
        entry->doubt = arena_strdup(&sources->memory, doubt);
    }
    vec_free(&paths);
    return found;
}

static const Dso *dso_of(const Sources *sources, const Source *source)
{
    static const Dso gone = {.path = ""};
    return source->dso == NONE ? &gone : &sources->profile->dsos.items[source->dso];
}

/* Leaves the file in sources->bytes. */
static void find_bytes(Sources *sources, SourceEntry *entry)
{
    const Source *source = &entry->source;
    const Dso *dso = dso_of(sources, source);
    entry->status = source->is_outdated ? SOURCE_OUTDATED : SOURCE_MISSING;
    bool found = source->text && !source->is_outdated;
    sources->bytes.count = 0;
    if (found)
        vec_append(&sources->bytes, source->text, source->size);
    Paths paths = {0};
    AUTO_BUFFER tried = {0};
    if (!source->is_outdated)
        list_candidates(&paths, sources->search, source->path, dso->path);
    vec_foreach (path, &paths) {
        buffer_printf(&tried, "%s%s", tried.count ? ", " : "", *path);
        found = found || try_path(sources, entry, *path);
    }
    paths_free(&paths);
    found = found || (!source->is_outdated && try_java_package(sources, entry));
    entry->tried = arena_strdup(&sources->memory, buffer_string(&tried));
    if (!found && *source->path == '/') {
        AUTO_FREE char *fetched = debuginfod_fetch(sources->search, FETCH_SOURCE, &dso->build_id, source->path);
        found = try_path(sources, entry, fetched);
        entry->is_download = found;
        entry->source.modified = entry->modified_exactly = 0; /* a download is new, yet belongs to its build */
    }
    entry->status = found ? SOURCE_FOUND : entry->status;
}

static const char *find_doubt(const Sources *sources, const Source *source)
{
    uint64_t built = dso_of(sources, source)->modified;
    if (source->has_checksum) {
        Md5 checksum = md5_of(sources->bytes.items, sources->bytes.count, sources->cancel);
        return memcmp(&source->checksum, &checksum, sizeof checksum) != 0
                   ? "its checksum differs from the compiled file's"
                   : NULL;
    }
    if (source->date == WRITTEN_AFTER_INPUT)
        return "it is newer than the recording";
    return built && source->modified > 0 && (uint64_t)source->modified > built + SOURCE_TOLERATED_SECONDS
               ? "it is newer than the binary"
               : NULL;
}

static void list_sources(Sources *sources)
{
    for (uint32_t i = vec_next_index(&sources->entries); i < sources->profile->sources.count; i++) {
        const Source *source = &sources->profile->sources.items[i];
        vec_push(&sources->entries,
                 arena_copy(&sources->memory, &(SourceEntry){.source = *source}, sizeof(SourceEntry)));
        uint64_t hash = hash_text(source->path);
        map_intern(&sources->by_path, hash, source->dso, i);
        if (map_intern(&sources->by_path, hash, NONE, i) != i && source->family == i)
            map_set(&sources->by_path, hash, NONE, i);
    }
}

SourceEntry source_read(Sources *sources, uint32_t source)
{
    list_sources(sources);
    SourceEntry entry = {.source = source < sources->profile->sources.count ? sources->profile->sources.items[source]
                                                                            : sources->entries.items[source]->source};
    find_bytes(sources, &entry);
    if (entry.status == SOURCE_FOUND && !entry.doubt)
        entry.doubt = find_doubt(sources, &entry.source);
    return entry;
}

static SourceSharing sharing_of(Sources *sources, uint32_t source, const char *real_path, Buffer *bytes)
{
    sources->private_files.profile = sources->profile;
    sources->private_files.search = sources->search;
    return judge_sharing(&sources->private_files, source < sources->profile->sources.count ? source : NONE, real_path,
                         bytes);
}

static bool has_tied_neighbour(Sources *sources, const SourceEntry *entry, const char *real_path)
{
    AUTO_FREE char *recorded = path_directory(entry->source.path), *folder = path_directory(real_path);
    Sources others = {.profile = sources->profile, .search = sources->search, .java_projects = sources->java_projects};
    bool is_tied = false;
    for (uint32_t i = 0; i < sources->profile->sources.count && !is_tied; i++) {
        AUTO_FREE char *also_recorded = path_directory(sources->profile->sources.items[i].path);
        const char *path = text_equal(recorded, also_recorded) ? source_read(&others, i).path : NULL;
        AUTO_FREE char *real = path ? realpath(path, NULL) : NULL, *also_folder = real ? path_directory(real) : NULL;
        is_tied = text_equal(folder, also_folder) && sharing_of(sources, i, real, &others.bytes) == SHARING_TIED;
    }
    sources->java_projects = others.java_projects; /* which it had only borrowed */
    others.java_projects = (JavaProjects){0};
    sources_free(&others);
    return is_tied;
}

/* Of an entry that has just been read. What an archive or a server holds has been passed on already. */
static bool is_private(Sources *sources, uint32_t source, const SourceEntry *entry)
{
    if (entry->status != SOURCE_FOUND || !entry->path || entry->is_download)
        return false;
    AUTO_FREE char *real_path = realpath(entry->path, NULL);
    SourceSharing sharing = sharing_of(sources, source, real_path, &sources->bytes);
    return sharing == SHARING_REFUSED ||
           (sharing == SHARING_WITH_NEIGHBOUR && !has_tied_neighbour(sources, entry, real_path));
}

bool source_is_private(Sources *sources, uint32_t source)
{
    const SourceEntry entry = source_read(sources, source);
    return is_private(sources, source, &entry);
}

const SourceEntry *source_get(Sources *sources, uint32_t source)
{
    list_sources(sources);
    SourceEntry *entry = sources->entries.items[source];
    if (entry->status != SOURCE_UNREAD || is_cancelled(sources->cancel))
        return entry;
    SourceEntry read = source_read(sources, source);
    if (sources->hides_private_files && is_private(sources, source, &read))
        read.status = SOURCE_PRIVATE;
    if (is_cancelled(sources->cancel))
        return entry;
    if (read.status == SOURCE_FOUND) {
        const char *bytes = buffer_string(&sources->bytes);
        if (!source_text_set(&read.text, bytes, sources->bytes.count, sources->cancel))
            return entry;
    }
    *entry = read;
    return entry;
}

const char *source_path(Sources *sources, uint32_t source)
{
    list_sources(sources);
    return sources->entries.items[source]->source.path;
}

uint32_t source_dso(Sources *sources, uint32_t source)
{
    list_sources(sources);
    return sources->entries.items[source]->source.dso;
}

uint32_t source_add(Sources *sources, const char *path, uint32_t dso)
{
    list_sources(sources);
    uint64_t hash = hash_text(path);
    uint32_t index = map_get(&sources->by_path, hash, dso);
    if (index == NONE)
        index = map_intern(&sources->by_path, hash, NONE, vec_next_index(&sources->entries));
    if (index < sources->entries.count && text_equal(source_path(sources, index), path))
        return index;
    SourceEntry entry = {.source = {.path = arena_strdup(&sources->memory, path), .dso = dso}};
    entry.source.shown_path = entry.source.path;
    entry.source.family = vec_next_index(&sources->entries);
    vec_push(&sources->entries, arena_copy(&sources->memory, &entry, sizeof entry));
    return vec_next_index(&sources->entries) - 1;
}

const char *source_line_text(Sources *sources, SourceLine line)
{
    return line.source == NONE ? NULL : source_text_line(&source_get(sources, line.source)->text, line.number);
}

void source_read_for_archive(void *context, uint32_t index, Source *source)
{
    Sources *sources = context;
    PackedSources *packed = &sources->packed;
    SourceEntry entry = source_read(sources, index);
    if (is_private(sources, index, &entry)) {
        entry.status = SOURCE_PRIVATE;
        intern_string(&packed->private_paths, entry.path);
    } else if (entry.status != SOURCE_FOUND) {
        packed->missing_count++;
    } else if (entry.path) {
        AUTO_FREE char *real_path = realpath(entry.path, NULL),
                       *folder = path_directory(real_path ? real_path : entry.path);
        intern_string(&packed->folders, entry.is_download ? "debuginfod" : folder);
        packed->count++;
    }
    source->text = entry.status == SOURCE_FOUND ? buffer_string(&sources->bytes) : NULL;
    source->size = sources->bytes.count;
    source->modified = entry.source.modified;
}

void packed_sources_free(PackedSources *packed)
{
    interner_free(&packed->folders);
    interner_free(&packed->private_paths);
    *packed = (PackedSources){0};
}

void sources_free(Sources *sources)
{
    java_projects_free(&sources->java_projects);
    private_files_free(&sources->private_files);
    packed_sources_free(&sources->packed);
    vec_foreach (entry, &sources->entries)
        source_text_free(&(*entry)->text);
    vec_free(&sources->entries);
    map_free(&sources->by_path);
    arena_free(&sources->memory);
    vec_free(&sources->bytes);
}
