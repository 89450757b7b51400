#include "model/query/filter/own_code.h"

#include "base/text.h"
#include "model/query/filter/library_paths.h"
#include "model/query/filter/matching.h"
#include "model/query/totals/home_sources.h"

/* What the patterns say of a path: the later the pattern, the greater the size, and below 0 for a `!`. */
typedef int8_t Ruling;

typedef struct {
    const Profile *profile;
    bool has_positive_pattern;
    bool has_java;                                          /* among frames that are only names */
    Ruling *source_rulings, *dso_rulings, *package_rulings; /* the last for each function */
    bool *source_is_library, *dso_is_library;
    uint32_t *home_sources; /* for each frame */
    bool takes_installed;   /* the program itself is a package, or a part of its runtime's library */
} OwnCodeRules;

/* Nothing need mark a name as Java's, but every Java program runs some of its library. */
static bool names_show_java(const Profile *profile)
{
    vec_foreach (function, &profile->functions)
        if ((starts_with(function->name, "java.") || starts_with(function->name, "java/")) &&
            dso_is_placeholder(&profile->dsos.items[function->dso]))
            return true;
    return false;
}

static bool has_packages(const OwnCodeRules *judge, uint32_t index)
{
    const Dso *dso = &judge->profile->dsos.items[index];
    return dso_holds_generated_code(dso) || (judge->has_java && dso_is_placeholder(dso));
}

/* A package may be written with dots, or as its folders. */
static bool matches_package(Pattern *pattern, const Function *function)
{
    AUTO_FREE char *package = generated_function_package(function->name);
    if (!package || pattern_matches(pattern, function->name))
        return package;
    for (char *dot = package; (dot = strchr(dot, '.'));)
        *dot = '/';
    return pattern_matches(pattern, package);
}

static bool apply_pattern(OwnCodeRules *judge, const char *text, Ruling rank, Error *error)
{
    const Profile *profile = judge->profile;
    PatternError problem;
    bool is_negated = *text == '!';
    Pattern *pattern = pattern_compile(text + is_negated, false, &problem);
    if (!pattern)
        return fail_pattern(error, "--my-code-path", text, &problem);
    judge->has_positive_pattern |= !is_negated;
    Ruling ruling = (Ruling)(is_negated ? -rank : rank);
    for (size_t i = 0; i < profile->sources.count; i++)
        if (pattern_matches(pattern, profile->sources.items[i].path))
            judge->source_rulings[i] = ruling;
    for (size_t i = 0; i < profile->dsos.count; i++)
        if (pattern_matches(pattern, profile->dsos.items[i].path) ||
            text_equal(profile->dsos.items[i].name, text + is_negated))
            judge->dso_rulings[i] = ruling;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const Function *function = &profile->functions.items[i];
        if (function->is_named && !function->static_in && has_packages(judge, function->dso) &&
            matches_package(pattern, function))
            judge->package_rulings[i] = ruling;
    }
    bool gave_up = pattern_gave_up(pattern);
    pattern_free(pattern);
    return !gave_up || fail(error, "--my-code-path '%s': the pattern takes more work than the limit allows", text);
}

bool own_code_check(const PatternList *patterns, Error *error)
{
    const Profile empty = {0};
    OwnCodeRules judge = {.profile = &empty};
    for (size_t i = 0; i < patterns->count; i++)
        if (!apply_pattern(&judge, patterns->items[i], 1, error))
            return false;
    return true;
}

/* In new memory, or NULL. Every stack of a Go program has a frame of its runtime. */
static char *find_go_root(const Profile *profile)
{
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        const char *file =
            starts_with(frame_function(profile, frame)->name, "runtime.") ? frame_file(profile, frame) : NULL;
        const char *inside = file ? strstr(file, "/src/runtime/") : NULL;
        if (inside)
            return xstrndup(file, (size_t)(inside - file) + strlen("/src/"));
    }
    return NULL;
}

static void judge_paths(OwnCodeRules *judge)
{
    const Profile *profile = judge->profile;
    bool has_generated_code = false, has_go = false;
    vec_foreach (function, &profile->functions)
        has_generated_code |= function->is_named && dso_holds_generated_code(&profile->dsos.items[function->dso]);
    vec_foreach (source, &profile->sources)
        has_go |= ends_with(source->path, ".go");
    AUTO_FREE char *go_root = has_go ? find_go_root(profile) : NULL;
    for (size_t i = 0; i < profile->sources.count; i++) {
        const char *path = profile->sources.items[i].path;
        bool is_go = has_go && (ends_with(path, ".go") || ends_with(path, ".s"));
        judge->source_is_library[i] = source_is_library(path) || (is_go && go_source_is_library(path, go_root));
    }
    for (size_t i = 0; i < profile->dsos.count; i++)
        judge->dso_is_library[i] = dso_is_library(&profile->dsos.items[i], has_generated_code);
}

/* Optimised code may have its caller's line, so an inline frame's own declaration and name count too. */
static bool is_inlined_library(const Profile *profile, uint32_t frame, uint32_t source)
{
    const Function *function = frame_function(profile, frame);
    return frame_at(profile, frame)->is_inlined && source != NONE &&
           ((function->static_in && source_is_library(function->static_in)) ||
            (ends_with(profile->sources.items[source].path, ".rs") && rust_function_is_standard(function->name)));
}

static bool is_generated(const Profile *profile, uint32_t frame)
{
    return dso_holds_generated_code(frame_dso(profile, frame));
}

static bool has_file_of_its_own(const Profile *profile, uint32_t source)
{
    /* Java's lines name only the file, without its package's folders. */
    return source != NONE && !ends_with(profile->sources.items[source].path, ".java");
}

static bool is_of_installed_program(const OwnCodeRules *judge, uint32_t frame)
{
    const Profile *profile = judge->profile;
    const uint32_t source = judge->home_sources[frame];
    if (!judge->takes_installed || !is_generated(profile, frame))
        return false;
    return has_file_of_its_own(profile, source) ? !source_is_built_in(profile->sources.items[source].path)
                                                : java_function_is_of_jdk_tool(frame_function(profile, frame)->name);
}

static bool is_own(const OwnCodeRules *judge, uint32_t frame)
{
    const Profile *profile = judge->profile;
    uint32_t source = judge->home_sources[frame], dso = frame_location(profile, frame)->dso;
    Ruling of_source = (Ruling)(source == NONE ? 0 : judge->source_rulings[source]), of_dso = judge->dso_rulings[dso],
           of_package = judge->package_rulings[frame_at(profile, frame)->function];
    of_source = (Ruling)(abs(of_package) > abs(of_source) ? of_package : of_source);
    if (of_source || of_dso || judge->has_positive_pattern)
        return (abs(of_source) >= abs(of_dso) ? of_source : of_dso) > 0;
    if (is_of_installed_program(judge, frame))
        return true;
    if (judge->dso_is_library[dso] || (source != NONE && judge->source_is_library[source]) ||
        is_inlined_library(profile, frame, source))
        return false;
    bool goes_by_package = has_packages(judge, dso) && !has_file_of_its_own(profile, source);
    return goes_by_package ? frame_function(profile, frame)->is_named &&
                                 generated_function_is_own(frame_function(profile, frame)->name)
                           : source != NONE;
}

/* A package manager puts a script into a `bin` folder that does nothing but start the program. */
static bool is_launcher(const OwnCodeRules *judge, uint32_t frame)
{
    const uint32_t source = judge->home_sources[frame];
    return source != NONE && strstr(judge->profile->sources.items[source].path, "/bin/") &&
           strstr(frame_function(judge->profile, frame)->name, "<module>");
}

static bool has_source(const OwnCodeRules *judge, uint32_t frame, const char *path)
{
    const uint32_t source = judge->home_sources[frame];
    return source != NONE && text_equal(judge->profile->sources.items[source].path, path);
}

/* Python's "<string>" is what follows -c. Under a launcher or -m it is code that a library made, as for a dataclass. */
static bool has_own_generated_code(const OwnCodeRules *judge)
{
    bool has_string = false, is_launched = false;
    for (uint32_t frame = 0; frame < judge->profile->frames.count; frame++) {
        if (!is_generated(judge->profile, frame))
            continue;
        if (is_launcher(judge, frame) || has_source(judge, frame, "<frozen runpy>"))
            is_launched = true;
        else if (has_source(judge, frame, "<string>"))
            has_string = true;
        else if (is_own(judge, frame))
            return true;
    }
    return has_string && !is_launched;
}

bool *own_frames_find(const Profile *profile, const PatternList *patterns, Cancel *cancel, Error *error)
{
    AUTO_FREE Ruling *source_rulings = xcalloc(profile->sources.count, 1),
                     *dso_rulings = xcalloc(profile->dsos.count, 1),
                     *package_rulings = xcalloc(profile->functions.count, 1);
    AUTO_FREE bool *sources = xcalloc(profile->sources.count, sizeof(bool)),
                   *dsos = xcalloc(profile->dsos.count, sizeof(bool));
    AUTO_FREE uint32_t *homes = home_sources(profile);
    OwnCodeRules judge = {
        profile, false, names_show_java(profile), source_rulings, dso_rulings, package_rulings, sources, dsos,
        homes,   false};
    for (size_t i = 0; i < patterns->count; i++)
        if (!apply_pattern(&judge, patterns->items[i], (Ruling)(i + 1), error))
            return NULL;
    judge_paths(&judge);
    judge.takes_installed = !has_own_generated_code(&judge);
    bool *own = xcalloc(profile->frames.count, sizeof(bool));
    for (uint32_t frame = 0; frame < profile->frames.count && !is_cancelled(cancel); frame++)
        own[frame] = frame_is_plain(profile, frame) || frame_at(profile, frame)->repeats ? own[frame - 1]
                                                                                         : is_own(&judge, frame);
    if (!is_cancelled(cancel))
        return own;
    free(own);
    return NULL;
}
