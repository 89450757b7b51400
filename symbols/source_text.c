#include "symbols/source_text.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "symbols/debuginfod.h"

#include <errno.h>
#include <sys/stat.h>

enum { TAB_WIDTH = 8 };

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

static bool try_path(SourceText *text, const char *path)
{
    AUTO_BUFFER bytes = {0};
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return false;
    /* Files under /proc and /sys claim no size or one page, and reading some of them waits or has effects. */
    if (!status.st_blocks && !status.st_size)
        return false;
    if (!file_read_whole(path, LIMIT_SOURCE_SIZE, &bytes)) {
        text->is_too_big |= errno == EFBIG;
        return false;
    }
    text->path = xstrdup(path);
    text->modified = status.st_mtime;
    source_text_set(text, buffer_string(&bytes), bytes.count);
    return true;
}

bool source_text_find(SourceText *text, const SearchOptions *search, const char *path, const char *binary_path,
                      const BuildId *id)
{
    list_candidates(&text->tried, search, path, binary_path);
    vec_foreach (candidate, &text->tried)
        if (try_path(text, *candidate))
            return true;
    AUTO_FREE char *fetched = *path == '/' ? debuginfod_fetch(search, FETCH_SOURCE, id, path) : NULL;
    bool found = try_path(text, fetched);
    text->modified = 0; /* a download is new, yet belongs to its build */
    return found;
}

/* A byte that is no UTF-8 is taken for Latin-1. Lines end as compilers count them: at LF, CRLF or CR. */
void source_text_set(SourceText *text, const void *bytes, size_t size)
{
    vec_append(&text->bytes, bytes, size);
    vec_reserve(&text->shown, size + 1);
    const char *at = text_skip_bom(buffer_string(&text->bytes)), *end = text->bytes.items + size;
    while (at < end) {
        vec_push(&text->starts, vec_next_index(&text->shown));
        for (size_t column = 0; at < end && *at != '\n' && *at != '\r';) {
            const char *plain = at;
            while (*at >= ' ' && *at <= '~')
                at++;
            vec_append(&text->shown, plain, (size_t)(at - plain));
            column += (size_t)(at - plain);
            if (at > plain)
                continue;
            int32_t character = utf8_next(&at);
            size_t width = character == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
            if (character == '\t' || character == '\f' || !character)
                buffer_repeat(&text->shown, ' ', width);
            else
                buffer_add_utf8(&text->shown, character < 0 ? (uint8_t)at[-1] : (uint32_t)character);
            column += width;
        }
        vec_push(&text->shown, '\0');
        at += at < end && at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    }
}

const Md5 *source_text_checksum(SourceText *text)
{
    if (!text->has_checksum)
        text->checksum = md5_of(text->bytes.items, text->bytes.count);
    text->has_checksum = true;
    return &text->checksum;
}

const char *source_text_line(const SourceText *text, uint32_t line)
{
    return line && line <= text->starts.count ? text->shown.items + text->starts.items[line - 1] : NULL;
}

void source_text_free(SourceText *text)
{
    free(text->path);
    paths_free(&text->tried);
    vec_free(&text->bytes);
    vec_free(&text->shown);
    vec_free(&text->starts);
}
