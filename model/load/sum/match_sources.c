#include "model/load/sum/match_sources.h"

#include "base/file_key.h"
#include "base/text.h"
#include "model/code/definitions.h"
#include "model/code/line_diff.h"
#include "model/code/sources.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file in one build. */
typedef struct {
    uint32_t source, family;
    const Dso *dso;
    PartRange parts;  /* the inputs that have the DSO */
    bool is_old;      /* only the old side of a diff has it */
    SourceEntry file; /* what was found for it */
    Md5 file_sum;     /* of that */
    bool has_text;    /* that file is what was compiled */
} SourceVersion;

/* Where the lines of a source go. */
typedef struct {
    uint32_t source;
    uint32_t *numbers; /* from line_diff; NULL if the numbers stay */
    size_t count;
} Move;

typedef struct {
    Profile *profile;
    Sources sources;
    SourceFunctions functions;
    Move *moves; /* for each source */
} SourceMatcher;

typedef struct {
    SourceVersion *items;
    size_t count;
} SourceVersions;

static bool is_same_sum(const Md5 *a, const Md5 *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static bool is_same_file(const SourceVersion *a, const SourceVersion *b)
{
    return a->file.status == SOURCE_FOUND && b->file.status == SOURCE_FOUND && is_same_sum(&a->file_sum, &b->file_sum);
}

static bool was_written_after_build(const SourceVersion *version, const Dso *build)
{
    const SourceEntry *file = &version->file;
    return build->modified &&
           (file->modified_exactly && build->modified_exactly ? file->modified_exactly > build->modified_exactly
                                                              : file->source.modified > (int64_t)build->modified);
}

static void read_version(SourceMatcher *matcher, SourceVersion *version)
{
    version->file = source_read(&matcher->sources, version->source);
    if (version->file.status != SOURCE_FOUND)
        return;
    Buffer *bytes = &matcher->sources.bytes;
    version->file_sum = md5_of(bytes->items, bytes->count, NULL);
    version->has_text = !version->file.doubt;
    source_text_set(&version->file.text, buffer_string(bytes), bytes->count, NULL);
}

/* Whether some function starts elsewhere in the rival, and the file has it there. */
static bool has_functions_of_rival(const SourceMatcher *matcher, const SourceVersion *version,
                                   const SourceVersion *rival)
{
    const Profile *profile = matcher->profile;
    Map frames = {0};
    vec_foreach (frame, &matcher->functions.of_source[rival->source])
        map_set(&frames, frame_at(profile, *frame)->function, 0, *frame);
    bool differs = false;
    vec_foreach (frame, &matcher->functions.of_source[version->source]) {
        uint32_t twin = map_get(&frames, frame_at(profile, *frame)->function, 0);
        differs |= twin != NONE && frame_start_line(profile, *frame) != frame_start_line(profile, twin) &&
                   find_definition(profile, *frame, &version->file.text) == DEFINITION_MISSED &&
                   find_definition(profile, twin, &version->file.text) == DEFINITION_FOUND;
    }
    map_free(&frames);
    return differs;
}

/* Whether the file that was found for `version` is rather that of `rival`. */
static bool belongs_to_rival(const SourceMatcher *matcher, const SourceVersion *version, const SourceVersion *rival)
{
    if (version->file.source.has_checksum || !is_same_file(version, rival))
        return false;
    /* Alone, a build is allowed a file that is a moment newer, but not one that a later build was made from. */
    return (was_written_after_build(version, version->dso) && !was_written_after_build(version, rival->dso)) ||
           (version->file.source.date && !rival->file.source.date) || has_functions_of_rival(matcher, version, rival);
}

/* The version that is shown first comes first, whatever the order of the inputs. */
static int compare_versions(const void *left, const void *right)
{
    const SourceVersion *a = left, *b = right;
    if (a->family != b->family)
        return COMPARE(a->family, b->family);
    if (a->is_old != b->is_old)
        return COMPARE(a->is_old, b->is_old);
    if (a->has_text != b->has_text)
        return COMPARE(b->has_text, a->has_text);
    if (a->dso->modified != b->dso->modified)
        return COMPARE(b->dso->modified, a->dso->modified);
    if (a->dso->modified_exactly != b->dso->modified_exactly)
        return COMPARE(b->dso->modified_exactly, a->dso->modified_exactly);
    int order = memcmp(a->dso->build_id.bytes, b->dso->build_id.bytes, BUILD_ID_BYTES);
    return order ? order : COMPARE(a->source, b->source);
}

/* NULL if the text that was compiled is unknown. */
static const Md5 *compiled_sum(const SourceVersion *version)
{
    return version->file.source.has_checksum ? &version->file.source.checksum
           : version->has_text               ? &version->file_sum
                                             : NULL;
}

/* Within one input, binaries of different names share a file, as libc and its loader do, and it goes by the newest of
 * them that has lines in it. In the next input that may be the other one. */
static bool were_loaded_together(const SourceVersion *a, const SourceVersion *b)
{
    const PartRange *first = &a->parts, *second = &b->parts;
    return a->dso->name != b->dso->name &&
           (first->first_part < first->last_part || second->first_part < second->last_part) &&
           (first->first_part == second->first_part || first->last_part == second->last_part);
}

/* Nothing tells the runs of a script apart that came before its last edit, so those without a text stay together. */
static bool is_same_text(const SourceVersion *a, const SourceVersion *b)
{
    const Md5 *first = compiled_sum(a), *second = compiled_sum(b);
    if (first && second)
        return is_same_sum(first, second);
    if (a->dso->build_id.size && build_id_equal(&a->dso->build_id, &b->dso->build_id))
        return true;
    return !first && !second && (!dso_is_a_build(a->dso) || !dso_is_a_build(b->dso) || were_loaded_together(a, b));
}

static char *name_with_build(const SourceVersion *version)
{
    const Dso *dso = version->dso;
    const char *path = version->file.source.path;
    if (version->file.source.date && !version->has_text)
        return xprintf("%s@earlier", path);
    if (dso->build_id.size)
        return xprintf("%s@%.8s", path, build_id_text(&dso->build_id).text);
    return xprintf("%s@%08" PRIx32, path,
                   (uint32_t)(version->has_text ? hash_bytes(&version->file_sum, sizeof(Md5))
                                                : hash_mix(dso->modified + (uint64_t)dso->modified_exactly)));
}

/* A doubtful file is still shown, with a warning, unless another build has a better claim to it. */
static bool is_outdated(SourceVersions family, const SourceVersion *version)
{
    bool is_claimed = false;
    vec_foreach (other, &family)
        is_claimed |=
            is_same_file(version, other) && !is_same_text(version, other) && (other->has_text || other < version);
    return version->file.source.is_outdated || (!version->has_text && is_claimed);
}

/* The version that takes the lines of all that have this one's text: the first of those that know the text best. */
static const SourceVersion *first_with_same_text(SourceVersions family, const SourceVersion *version)
{
    const SourceVersion *first = NULL;
    vec_foreach (other, &family)
        if ((other == version || is_same_text(version, other)) && (!first || other->has_text > first->has_text))
            first = other;
    return first;
}

static void match_family(SourceMatcher *matcher, SourceVersions family)
{
    vec_foreach (version, &family)
        read_version(matcher, version);
    vec_foreach (version, &family)
        for (size_t i = 0; i < family.count && version->has_text; i++)
            version->has_text = &family.items[i] == version || !belongs_to_rival(matcher, version, &family.items[i]);
    vec_sort(&family, compare_versions);
    const SourceVersion *head = first_with_same_text(family, family.items);
    vec_foreach (version, &family) {
        const SourceVersion *same = first_with_same_text(family, version);
        Move *move = &matcher->moves[version->source];
        *move = (Move){.source = same->source};
        if (same != head && same->has_text && head->has_text) {
            move->numbers = line_diff(&same->file.text, &head->file.text);
            move->count = same->file.text.starts.count + 1;
        }
        Source *source = &matcher->profile->sources.items[version->source];
        AUTO_FREE char *name = same == head ? xstrdup(source->path) : name_with_build(same);
        source->family = head->source;
        source->shown_path = intern_name(&matcher->profile->strings, name);
        source->is_outdated = is_outdated(family, version);
    }
    vec_foreach (version, &family)
        source_text_free(&version->file.text);
}

static uint32_t moved_number(const Move *move, uint32_t number)
{
    return number < move->count ? move->numbers[number] : 0;
}

/* A heading that changed has no counterpart, and is taken to be as far above the line as it was. */
static uint32_t moved_start(const Move *move, uint32_t start, uint32_t line)
{
    uint32_t exact = moved_number(move, start), number = moved_number(move, line);
    return exact || !start || start > line || line - start >= number ? exact : number - (line - start);
}

static void move_lines(const SourceMatcher *matcher)
{
    vec_foreach (frame, &matcher->profile->frames) {
        const SourceLine line = frame->line;
        if (line.source == NONE || matcher->moves[line.source].source == NONE)
            continue;
        const Move *move = &matcher->moves[line.source];
        const uint32_t number = moved_number(move, line.number);
        if (number) {
            frame->line = (SourceLine){matcher->profile->sources.items[line.source].family, number};
            frame->start_line = moved_start(move, frame->start_line, line.number);
        } else {
            frame->line.source = move->source;
        }
    }
}

void date_sources(Profile *draft, const SearchOptions *search)
{
    const char *path = profile_run(draft)->path;
    struct stat input;
    if (!(draft->has & NEEDS_LINES) ||
        (text_equal(path, "-") ? fstat(STDIN_FILENO, &input) : stat(path, &input)) != 0 ||
        !(S_ISREG(input.st_mode) || S_ISDIR(input.st_mode)))
        return;
    Sources sources = {.profile = draft, .search = search};
    for (uint32_t i = 0; i < draft->sources.count; i++) {
        Source *source = &draft->sources.items[i];
        const Dso *dso = &draft->dsos.items[source->dso];
        if (dso->modified || dso->build_id.size || source->has_checksum)
            continue;
        const SourceEntry file = source_read(&sources, i);
        if (file.status != SOURCE_FOUND || file.modified_exactly <= wall_time_of(input.st_mtim))
            continue;
        source->date = file.source.modified > input.st_mtime + SOURCE_TOLERATED_SECONDS ? WRITTEN_AFTER_INPUT
                                                                                        : WRITTEN_JUST_AFTER_INPUT;
    }
    sources_free(&sources);
}

static uint32_t *count_versions(const Profile *profile)
{
    uint32_t *sizes = xcalloc(profile->sources.count, sizeof *sizes);
    vec_foreach (source, &profile->sources)
        sizes[source->family]++;
    return sizes;
}

bool sources_have_versions(const Profile *profile, uint32_t first_frame)
{
    AUTO_FREE uint32_t *sizes = count_versions(profile);
    for (uint32_t i = first_frame; i < profile->frames.count; i++) {
        uint32_t source = frame_at(profile, i)->line.source;
        if (source != NONE && sizes[profile->sources.items[source].family] > 1)
            return true;
    }
    return false;
}

void match_sources(Profile *draft, const SearchOptions *search, const PartRange *parts)
{
    AUTO_FREE uint32_t *sizes = count_versions(draft);
    VEC(SourceVersion) versions = {0};
    for (uint32_t i = 0; i < draft->sources.count && (draft->has & NEEDS_LINES); i++) {
        const Source *source = &draft->sources.items[i];
        bool is_old = parts && profile_baseline(draft) && parts[source->dso].first_part;
        if (sizes[source->family] > 1)
            vec_push(&versions, (SourceVersion){i, source->family, &draft->dsos.items[source->dso],
                                                parts ? parts[source->dso] : (PartRange){0}, .is_old = is_old});
    }
    if (!versions.count)
        return;
    /* A load must not wait for the download of every file that two builds of a library have. */
    SearchOptions here = *search;
    here.no_debuginfod = true;
    AUTO_FREE Move *moves = xcalloc(draft->sources.count, sizeof *moves);
    for (size_t i = 0; i < draft->sources.count; i++)
        moves[i].source = NONE;
    SourceMatcher matcher = {draft, {.profile = draft, .search = &here}, source_functions_new(draft), moves};
    vec_sort(&versions, compare_versions);
    for (size_t at = 0, count; at < versions.count; at += count) {
        count = sizes[versions.items[at].family];
        match_family(&matcher, (SourceVersions){versions.items + at, count});
    }
    move_lines(&matcher);
    for (size_t i = 0; i < draft->sources.count; i++)
        free(moves[i].numbers);
    source_functions_free(&matcher.functions);
    sources_free(&matcher.sources);
    vec_free(&versions);
}
