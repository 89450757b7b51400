#include "perfdata/perf_options.h"

#include "base/text.h"

/* These take the rest of their word, or else the next word. */
static const char letters_with_value[] = "cCDeFGjkmoprtu";
/* These take only the rest of their word. */
static const char letters_with_optional_value[] = "ISz";
static const char *const names_with_value[] = {"affinity",
                                               "branch-filter",
                                               "call-graph",
                                               "cgroup",
                                               "clang-opt",
                                               "clang-path",
                                               "clockid",
                                               "control",
                                               "count",
                                               "cpu",
                                               "delay",
                                               "event",
                                               "filter",
                                               "freq",
                                               "max-size",
                                               "mmap-flush",
                                               "mmap-pages",
                                               "num-thread-synthesize",
                                               "off-cpu-thresh",
                                               "output",
                                               "pfm-events",
                                               "pid",
                                               "proc-map-timeout",
                                               "realtime",
                                               "setup-filter",
                                               "switch-max-files",
                                               "switch-output-event",
                                               "synth",
                                               "tid",
                                               "uid",
                                               "vmlinux"};

void perf_command_add_word(Buffer *command, const char *word, size_t length)
{
    buffer_add(command, command->count ? " " : "");
    for (size_t i = 0; i < length && word[i]; i++) {
        buffer_add(command, word[i] == ' ' || word[i] == '\\' ? "\\" : "");
        vec_push(command, word[i]);
    }
}

/* Like strsep, but an escaped space parts nothing. */
static char *take_word(char **rest)
{
    char *word = *rest, *end = word;
    if (!word)
        return NULL;
    while (*end && *end != ' ')
        end += *end == '\\' && end[1] ? 2 : 1;
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return word;
}

/* A name may be cut short, unless what is left is another option. */
static bool stands_for(const char *given, const char *name)
{
    bool is_whole = text_equal(given, "switch-output") || text_equal(given, "off-cpu");
    return is_whole ? text_equal(given, name) : starts_with(name, given);
}

static bool takes_value(const char *given)
{
    for (size_t i = 0; i < ARRAY_LENGTH(names_with_value); i++)
        if (stands_for(given, names_with_value[i]))
            return true;
    return false;
}

/* Letters may share a word, up to the first that has a value. */
static bool has_letter(const char *letters, char wanted, char **rest)
{
    for (; *letters && *letters != wanted; letters++) {
        bool has_value = strchr(letters_with_value, *letters);
        if (has_value && !letters[1])
            take_word(rest);
        if (has_value || strchr(letters_with_optional_value, *letters))
            return false;
    }
    return *letters;
}

bool perf_was_given(const char *command, char letter, const char *name)
{
    AUTO_FREE char *copy = xstrdup(command ? command : "");
    char *rest = copy, *word;
    /* `perf sched rec` records too. */
    while ((word = take_word(&rest)) && (strlen(word) < strlen("rec") || !starts_with("record", word))) {
    }
    while ((word = take_word(&rest)) && word[0] == '-' && word[1] && !text_equal(word, "--")) {
        if (word[1] != '-') {
            if (has_letter(word + 1, letter, &rest))
                return true;
            continue;
        }
        char *value = word + 2;
        const char *given = strsep(&value, "=");
        if (stands_for(given, name))
            return true;
        if (!value && takes_value(given))
            take_word(&rest);
    }
    return false;
}
