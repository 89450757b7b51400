#include "ui/tui/config.h"

#include "base/file.h"
#include "base/text.h"
#include "ui/command_line.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

extern const char default_config[];

enum { LONGEST_FILE = 1 << 20, MOST_MISTAKES = 100 };

/* Cuts the next word off, and gives "" at the end. */
static char *next_word(char **rest)
{
    char *word = *rest + strspn(*rest, " \t"), *end = word + strcspn(word, " \t");
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

static char *lowered(char *word)
{
    for (char *at = word; *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at | 0x20 : *at);
    return word;
}

static int find_word(const char *const *words, size_t count, const char *word)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(words[i], word) == 0)
            return (int)i;
    return -1;
}

static bool expect_end(char *rest, Error *error)
{
    const char *word = next_word(&rest);
    return !*word || *word == '#' || fail(error, "unexpected '%s'", word);
}

static bool read_binding(Config *config, char *rest, Error *error)
{
    const char *key = next_word(&rest), *name = lowered(next_word(&rest));
    Binding binding = {press_by_name(key), ACTION_NONE};
    for (size_t i = 0; i < action_table_length; i++)
        binding.action = text_equal(action_table[i].name, name) ? action_table[i].action : binding.action;
    if (binding.press == PRESS_NONE)
        return fail(error, "'%s' is not a key", key);
    if (binding.action == ACTION_NONE && !text_equal(name, "none"))
        return fail(error, "'%s' is not an action", name);
    if (!expect_end(rest, error))
        return false;
    for (size_t i = config->bindings.count; i--;)
        if (config->bindings.items[i].press == binding.press)
            vec_remove(&config->bindings, i);
    vec_push(&config->bindings, binding);
    return true;
}

#define STYLE_NAME(constant, name) name,

static bool read_colour(Config *config, char *rest, Error *error)
{
    static const char *const styles[] = {STYLES(STYLE_NAME)};
    static const char *const colours[] = {"default", "black",   "red",  "green", "yellow",
                                          "blue",    "magenta", "cyan", "white"};
    static const char *const attributes[] = {"bold", "dim", "underline", "reverse"};
    const char *name = next_word(&rest);
    int style = find_word(styles, ARRAY_LENGTH(styles), name), colours_given = 0;
    if (style < 0)
        return fail(error, "'%s' is not a style", name);
    StyleColors look = {DEFAULT_COLOUR, DEFAULT_COLOUR, 0};
    for (const char *word; *(word = next_word(&rest)) && *word != '#';) {
        uint64_t number;
        int attribute = find_word(attributes, ARRAY_LENGTH(attributes), word);
        int colour =
            parse_unsigned(word, 255, &number) ? (int)number + 1 : find_word(colours, ARRAY_LENGTH(colours), word);
        if (attribute >= 0)
            look.attributes |= 1U << attribute;
        else if (colour >= 0 && colours_given < 2)
            *(colours_given++ ? &look.background : &look.foreground) = (short)(colour - 1);
        else
            return fail(error, "'%s' is not %s", word,
                        colour < 0 ? "a colour or an attribute" : "expected after two colours");
    }
    config->looks[style] = look;
    return true;
}

/* 1 for on, 0 for off, -1 for neither. */
static int switch_value(const char *value)
{
    static const char *const words[] = {"off", "on", "no", "yes", "false", "true"};
    int index = find_word(words, ARRAY_LENGTH(words), value);
    return index < 0 ? -1 : index % 2;
}

static bool read_setting(Config *config, Options *options, char *rest, Error *error)
{
    rest += strspn(rest, " \t-");
    size_t length = strcspn(rest, " \t=");
    AUTO_FREE char *name = lowered(xstrndup(rest, length)), *negated = xprintf("no-%s", name);
    char *value = text_trim(rest + length);
    value = text_trim(value + (*value == '='));
    if (text_equal(name, "source-pane")) {
        config->source_pane = switch_value(value) < 0 ? config->source_pane : switch_value(value);
        return switch_value(value) >= 0 || fail(error, "source-pane is on or off");
    }
    if (switch_value(value) >= 0 &&
        options_set_default(options, switch_value(value) ? name : negated, NULL, &(Error){0}))
        return true;
    char *kept = *value ? arena_strdup(&config->values, value) : NULL;
    return options_set_default(options, name, kept, error) ||
           (kept && options_set_default(options, name, lowered(kept), &(Error){0}));
}

void config_parse(Config *config, Options *options, const char *name, const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    char *rest = text_skip_bom(copy), *line;
    for (size_t number = 1; (line = text_next_line(&rest)); number++) {
        line = text_trim(line);
        const char *verb = lowered(next_word(&line));
        Error error;
        bool good = !*verb || *verb == '#'                ? true
                    : text_equal(verb, "bind")            ? read_binding(config, line, &error)
                    : list_contains("color,colour", verb) ? read_colour(config, line, &error)
                    : text_equal(verb, "set")             ? read_setting(config, options, line, &error)
                                                          : fail(&error, "'%s' is not bind, color or set", verb);
        if (!good && config->mistakes.count < MOST_MISTAKES)
            warnings_add(&config->mistakes, "%s:%zu: %s; the line is skipped", name, number, error.text);
    }
}

void config_load_defaults(Config *config, Options *options)
{
    config_parse(config, options, "defaults", default_config);
}

void config_load(Config *config, Options *options)
{
    config_load_defaults(config, options);
    const char *base = getenv("XDG_CONFIG_HOME");
    AUTO_FREE char *path =
        base && *base ? path_join(base, "cgbrowse/config") : path_join(getenv("HOME"), ".config/cgbrowse/config");
    AUTO_BUFFER text = {0};
    if (!file_read_whole(path, LONGEST_FILE, &text)) {
        if (errno != ENOENT && errno != ENOTDIR)
            warnings_add(&config->mistakes, "%s: %s", path, errno == EINVAL ? "not a regular file" : strerror(errno));
    } else if (memchr(text.items, '\0', text.count)) {
        warnings_add(&config->mistakes, "%s: not UTF-8 text (is it UTF-16?); the file is skipped", path);
    } else {
        config_parse(config, options, path, buffer_string(&text));
    }
}

void config_free(Config *config)
{
    vec_free(&config->bindings);
    warnings_free(&config->mistakes);
    arena_free(&config->values);
}

Action config_action(const Config *config, Press press)
{
    vec_foreach (binding, &config->bindings)
        if (binding->press == press)
            return binding->action;
    return ACTION_NONE;
}

void config_add_keys(const Config *config, Action action, size_t most, Buffer *text)
{
    size_t count = 0;
    vec_foreach (binding, &config->bindings) {
        if (binding->action == action && count < most) {
            buffer_add(text, count++ ? " " : "");
            add_press_name(text, binding->press);
        }
    }
}
