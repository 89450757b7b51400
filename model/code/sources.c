#include "model/code/sources.h"

const SourceText *source_get(Profile *profile, uint32_t index)
{
    Source *source = &profile->sources.items[index];
    if (!source->text) {
        const Dso *dso = &profile->dsos.items[source->dso];
        source->text = xcalloc(1, sizeof(SourceText));
        source_text_find(source->text, profile->search, source->path, dso->path, &dso->build_id);
    }
    return source->text;
}

uint32_t source_add(Profile *profile, const char *path, uint32_t dso)
{
    path = intern_string(&profile->strings, path);
    for (uint32_t i = 0; i < profile->sources.count; i++)
        if (profile->sources.items[i].path == path)
            return i;
    vec_push(&profile->sources, (Source){.path = path, .dso = dso});
    return vec_next_index(&profile->sources) - 1;
}

const char *frame_line_text(Profile *profile, uint32_t index)
{
    const Frame *frame = frame_at(profile, index);
    return frame->source == NONE ? NULL : source_text_line(source_get(profile, frame->source), frame->line);
}

const char *source_doubt(Profile *profile, uint32_t index)
{
    /* Copying a tree spreads its times a little. */
    enum { TOLERATED_SECONDS = 2 };
    const SourceText *text = source_get(profile, index);
    const Source *source = &profile->sources.items[index];
    uint64_t built = profile->dsos.items[source->dso].modified;
    if (!source_is_found(text))
        return NULL;
    if (source->has_checksum)
        return memcmp(&source->checksum, source_text_checksum(source->text), sizeof(Md5)) != 0
                   ? "its checksum differs from the compiled file's"
                   : NULL;
    return built && text->modified > 0 && (uint64_t)text->modified > built + TOLERATED_SECONDS
               ? "it is newer than the binary"
               : NULL;
}
