#include "ui/record/runtimes/jvm_time_zone.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/text.h"
#include "model/load/live/cpu_budget.h"
#include "ui/record/runtimes/jar_file.h"
#include "ui/record/runtimes/runtime.h"

#define PROPERTY "user.timezone"

enum { LONGEST_JAR = 256 << 20, LONGEST_TEXT = 4 << 20, MOST_PACKAGES = 2000 };

typedef struct {
    int32_t pid;
    double deadline; /* in CPU time */
    bool has_found;
    Interner setters; /* the names of the classes outside jars that may set it */
    bool seeks_users; /* of those, in a second pass */
    char *folder;     /* the last that the command line named, as the names of files may follow it */
} ZoneSearch;

static bool goes_on(const ZoneSearch *search)
{
    return !search->has_found && thread_cpu_seconds() < search->deadline;
}

static bool has_text(const Buffer *content, const char *text)
{
    return content->count && memmem(content->items, content->count, text, strlen(text));
}

static bool may_have_setting(const char *name)
{
    return ends_with(name, ".class") || ends_with(name, ".properties");
}

/* Many libraries read the property. */
static bool may_set(const char *name, const Buffer *content)
{
    return has_text(content, PROPERTY) && (!ends_with(name, ".class") || has_text(content, "setPropert"));
}

static bool search_content(void *context, const char *name, const Buffer *content)
{
    ZoneSearch *search = context;
    search->has_found |= may_set(name, content);
    return goes_on(search);
}

/* A folder may hold other programs too, so a class there counts only if it is used. A name follows its length. */
static void search_loose_class(ZoneSearch *search, const char *path, const char *name)
{
    AUTO_BUFFER content = {0};
    if (!file_read_whole(path, LONGEST_TEXT, &content))
        return;
    if (!search->seeks_users && may_set(path, &content))
        intern(&search->setters, name, strlen(name) - strlen(".class"));
    for (uint32_t i = 0; search->seeks_users && i < search->setters.entries.count; i++) {
        const char *setter = interned(&search->setters, i);
        AUTO_FREE char *constant = xprintf("%c%s", (char)strlen(setter), setter);
        const bool is_own = starts_with(name, setter) && strchr(".$", name[strlen(setter)]);
        search->has_found |= !is_own && has_text(&content, constant);
    }
}

static void search_file(ZoneSearch *search, const char *path)
{
    const bool is_jar = ends_with(path, ".jar") || ends_with(path, ".war") || ends_with(path, ".zip");
    AUTO_BUFFER content = {0};
    if (!goes_on(search) || search->seeks_users ||
        !file_read_whole(path, is_jar ? LONGEST_JAR : LONGEST_TEXT, &content))
        return;
    if (is_jar)
        jar_visit(&content, &(JarVisitor){may_have_setting, search_content, search});
    else
        search_content(search, path, &content);
}

/* A package has no dot or dash in its name. `packages` gains those below it. */
static void search_package(ZoneSearch *search, const char *root, const char *package, Interner *packages)
{
    AUTO_FREE char *folder = path_join(root, package);
    DIR *listing = directory_open(folder);
    for (const struct dirent *entry; listing && goes_on(search) && (entry = readdir(listing));) {
        AUTO_FREE char *name = xprintf("%s%s%s", package, *package ? "/" : "", entry->d_name),
                       *path = path_join(root, name);
        if (ends_with(name, ".class"))
            search_loose_class(search, path, name);
        else if (!*package && may_have_setting(name))
            search_file(search, path);
        else if (entry->d_type != DT_REG && entry->d_type != DT_LNK && !strpbrk(entry->d_name, ".-"))
            intern_string(packages, name);
    }
    if (listing)
        closedir(listing);
}

/* The class path is often just the working folder, which may have much else below it. */
static void search_packages(ZoneSearch *search, const char *root)
{
    Interner packages = {0};
    intern_string(&packages, "");
    for (uint32_t i = 0; i < MIN(packages.entries.count, MOST_PACKAGES) && goes_on(search); i++)
        search_package(search, root, interned(&packages, i), &packages);
    interner_free(&packages);
}

static void search_jars(ZoneSearch *search, const char *folder)
{
    DIR *listing = directory_open(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        AUTO_FREE char *path = path_join(folder, entry->d_name);
        if (ends_with(path, ".jar"))
            search_file(search, path);
    }
    if (listing)
        closedir(listing);
}

static char *path_in_jvm(const ZoneSearch *search, const char *path)
{
    return xprintf("/proc/%d/%s/%s", search->pid, *path == '/' ? "root" : "cwd", path);
}

static void search_class_path(ZoneSearch *search, char *list, bool has_modules)
{
    for (char *entry; (entry = strsep(&list, ":"));) {
        const bool is_wildcard = ends_with(entry, "*");
        entry[strlen(entry) - is_wildcard] = '\0';
        AUTO_FREE char *path = path_in_jvm(search, entry);
        search_file(search, path);
        if (is_wildcard || has_modules)
            search_jars(search, path);
        if (!is_wildcard)
            search_packages(search, path);
    }
}

/* It may name the main class, a jar, a source file or the settings of a test runner. */
static void search_argument(ZoneSearch *search, const char *word)
{
    AUTO_FREE char *class = xstrdup(word);
    for (char *dot = class; (dot = strchr(dot, '.'));)
        *dot = '/';
    search->has_found |= intern_find(&search->setters, class, strlen(class)) != NONE;
    AUTO_FREE char *path = path_in_jvm(search, word), *inside = search->folder ? path_join(search->folder, word) : NULL;
    if (is_directory(path)) {
        free(search->folder);
        search->folder = xstrdup(path);
    } else {
        search_file(search, inside && is_regular_file(inside) ? inside : path);
    }
}

static char *next_word(char **rest)
{
    char *word;
    while ((word = strsep(rest, " \t\r\n\"'")) && !*word) {
    }
    return word;
}

/* The launcher reads more arguments from each @FILE. */
static void read_arguments(const ZoneSearch *search, Buffer *all)
{
    AUTO_BUFFER given = {0};
    process_read_words(search->pid, "cmdline", &given);
    for (char *rest = buffer_string(&given), *word; (word = next_word(&rest));) {
        AUTO_FREE char *file = *word == '@' ? path_in_jvm(search, word + 1) : NULL;
        if (!file || !file_read_whole(file, LONGEST_TEXT, all))
            buffer_add(all, word);
        buffer_add(all, " ");
    }
}

static void search_all(ZoneSearch *search, const char *arguments, const char *environment)
{
    AUTO_FREE char *words = xstrdup(arguments);
    bool has_class_path = false;
    char *rest = words;
    for (char *before = next_word(&rest), *word; before && (word = next_word(&rest)); before = word) {
        const bool has_modules = list_contains("-p,--module-path", before),
                   is_path = has_modules || list_contains("-cp,-classpath,--class-path,-jar", before);
        has_class_path |= is_path;
        if (is_path)
            search_class_path(search, word, has_modules);
        else if (*word != '-')
            search_argument(search, word);
    }
    const char *variable = strstr(environment, " CLASSPATH="), *value = variable ? strchr(variable, '=') + 1 : ".";
    AUTO_FREE char *list = xprintf("%.*s", (int)strcspn(value, " "), value);
    if (!has_class_path)
        search_class_path(search, list, false);
}

bool jvm_may_set_time_zone(const Hotspot *jvm)
{
    enum { MOST_SECONDS = 2 };
    ZoneSearch search = {jvm->pid, thread_cpu_seconds() + MOST_SECONDS, .has_found = false};
    AUTO_BUFFER arguments = {0};
    AUTO_BUFFER environment = {0};
    read_arguments(&search, &arguments);
    buffer_add(&environment, " ");
    process_read_words(jvm->pid, "environ", &environment);
    if (has_text(&arguments, "-D" PROPERTY "=") || has_text(&environment, "-D" PROPERTY "="))
        return false;
    search_all(&search, buffer_string(&arguments), buffer_string(&environment));
    search.seeks_users = true;
    if (search.setters.entries.count)
        search_all(&search, buffer_string(&arguments), buffer_string(&environment));
    interner_free(&search.setters);
    free(search.folder);
    return search.has_found;
}

/* Without -all it would collect garbage. */
bool jvm_has_time_zone(const Hotspot *jvm)
{
    AUTO_BUFFER answer = {0};
    hotspot_run(jvm, &answer, "GC.class_histogram -all");
    return has_text(&answer, " sun.util.calendar.ZoneInfo\n") || has_text(&answer, " sun.util.calendar.ZoneInfo (");
}
