#include "readers/json.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <json-c/json.h>

enum { STEP = 1 << 16, END = -1 };

bool json_start_has_key(FileStart start, const char *key)
{
    const char *at = text_skip_bom((char *)start.bytes);
    AUTO_FREE char *quoted = xprintf("\"%s\"", key);
    if (at[strspn(at, " \t\r\n")] != '{')
        return false;
    while ((at = strstr(at, quoted))) {
        at += strlen(quoted);
        if (at[strspn(at, " \t\r\n")] == ':')
            return true;
    }
    return false;
}

/* json-c 0.13 loses a surrogate pair that it gets in two pieces, so a full window ends before any escapes. */
static size_t length_before_escapes(const char *bytes)
{
    const size_t escape = strlen("\\ud83d");
    size_t length = STEP;
    while (length > escape && memchr(bytes + length - escape, '\\', escape))
        length--;
    return length > escape ? length : STEP;
}

static __attribute__((noinline)) bool move_window(JsonWalk *walk)
{
    walk->offset += walk->window.count;
    walk->at = walk->window.count = 0;
    vec_reserve(&walk->window, STEP + 1);
    if (progress_cancelled(walk->job->progress))
        return false;
    ssize_t count = file_read_at(walk->job->input->fd, walk->window.items, STEP, walk->offset);
    if (count < 0)
        walk->has_failed = !fail(&walk->problem, "%s", strerror(errno));
    walk->window.count = count == STEP ? length_before_escapes(walk->window.items) : (size_t)MAX(count, 0);
    progress_advance(walk->job->progress, walk->window.count);
    return count > 0;
}

/* False at the end of the file. */
static inline bool fill_window(JsonWalk *walk)
{
    return walk->at < walk->window.count || move_window(walk);
}

JsonWalk json_walk_start(const ReadJob *job)
{
    JsonWalk walk = {job, .tokener = json_tokener_new_ex(LIMIT_JSON_DEPTH)};
    CHECK(walk.tokener);
    if (fill_window(&walk))
        walk.at = (size_t)(text_skip_bom(buffer_string(&walk.window)) - walk.window.items);
    return walk;
}

static inline int skip_space(JsonWalk *walk)
{
    for (; fill_window(walk); walk->at++) {
        char byte = walk->window.items[walk->at];
        if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t')
            return (unsigned char)byte;
    }
    return END;
}

/* The next byte that is no white space, where there must be one. */
static inline int peek(JsonWalk *walk)
{
    int byte = json_is_walking(walk) ? skip_space(walk) : END;
    walk->is_cut |= byte == END && !walk->has_failed;
    return byte;
}

bool json_refuse(JsonWalk *walk, const char *wanted)
{
    if (json_is_walking(walk))
        walk->has_failed = !fail(&walk->problem, "expected %s near offset %" PRIu64, wanted, walk->offset + walk->at);
    return false;
}

static inline bool take_byte(JsonWalk *walk, char byte, const char *wanted)
{
    if (peek(walk) != byte)
        return json_refuse(walk, wanted);
    walk->at++;
    return true;
}

bool json_enter_object(JsonWalk *walk)
{
    return walk->is_at_first = take_byte(walk, '{', "an object");
}

bool json_enter_array(JsonWalk *walk)
{
    return walk->is_at_first = take_byte(walk, '[', "an array");
}

static inline bool goes_on(JsonWalk *walk, char closing)
{
    bool is_at_first = walk->is_at_first;
    walk->is_at_first = false;
    if (peek(walk) != closing)
        return is_at_first ? json_is_walking(walk) : take_byte(walk, ',', "a comma");
    walk->at++;
    return false;
}

bool json_next_item(JsonWalk *walk)
{
    return goes_on(walk, ']');
}

void json_refuse_depth(JsonWalk *walk)
{
    walk->has_failed = !fail(&walk->problem, "its JSON is nested deeper than the limit of %d levels", LIMIT_JSON_DEPTH);
}

/* It lasts until the next is made. JSON's null is NULL too. */
static json_object *take_value(JsonWalk *walk)
{
    json_object_put(walk->value);
    walk->value = NULL;
    if (peek(walk) == END)
        return NULL;
    json_tokener_reset(walk->tokener);
    enum json_tokener_error problem = json_tokener_continue;
    for (uint64_t start = walk->offset + walk->at; problem == json_tokener_continue;) {
        if (walk->offset + walk->at - start > LIMIT_JSON_VALUE) {
            walk->has_failed =
                !fail(&walk->problem, "the JSON value at offset %" PRIu64 " is longer than the limit of %llu bytes",
                      start, LIMIT_JSON_VALUE);
            return NULL;
        }
        if (!fill_window(walk)) {
            walk->is_cut = !walk->has_failed;
            return NULL;
        }
        walk->value =
            json_tokener_parse_ex(walk->tokener, walk->window.items + walk->at, (int)(walk->window.count - walk->at));
        problem = json_tokener_get_error(walk->tokener);
        walk->at =
            problem == json_tokener_continue ? walk->window.count : walk->at + (size_t)walk->tokener->char_offset;
    }
    if (problem == json_tokener_error_depth)
        json_refuse_depth(walk);
    else if (problem != json_tokener_success)
        walk->has_failed = !fail(&walk->problem, "bad JSON near offset %" PRIu64 ": %s", walk->offset + walk->at,
                                 json_tokener_error_desc(problem));
    return walk->value;
}

/* The next string, if it lies in the window and has nothing to decode. Its closing quote becomes its end. */
static char *take_plain_string(JsonWalk *walk)
{
    char *start = walk->window.items + walk->at + 1, *end = start;
    const char *limit = walk->window.items + walk->window.count;
    while (end < limit && *end != '"' && *end != '\\' && *end)
        end++;
    if (end == limit || *end != '"')
        return NULL;
    *end = '\0';
    walk->at = (size_t)(end + 1 - walk->window.items);
    return start;
}

void json_skip(JsonWalk *walk)
{
    if (peek(walk) != '"' || !take_plain_string(walk))
        take_value(walk);
}

bool json_enter_if(JsonWalk *walk, char bracket)
{
    if (peek(walk) == bracket)
        return walk->is_at_first = take_byte(walk, bracket, "a bracket");
    json_skip(walk);
    return false;
}

bool json_is_at_object(JsonWalk *walk)
{
    return peek(walk) == '{';
}

const char *json_take_text(JsonWalk *walk)
{
    const char *plain = peek(walk) == '"' ? take_plain_string(walk) : NULL;
    if (plain)
        return plain;
    return json_object_is_type(take_value(walk), json_type_string) ? json_object_get_string(walk->value) : NULL;
}

const char *json_next_key(JsonWalk *walk)
{
    if (!goes_on(walk, '}'))
        return NULL;
    const char *key = peek(walk) == '"' ? json_take_text(walk) : NULL;
    if (!key) {
        json_refuse(walk, "a key");
        return NULL;
    }
    walk->key.count = 0;
    buffer_add(&walk->key, key);
    return take_byte(walk, ':', "a colon") ? buffer_string(&walk->key) : NULL;
}

static inline bool starts_number(int byte)
{
    return byte == '-' || (byte >= '0' && byte <= '9');
}

static inline bool is_in_number(char byte)
{
    return starts_number(byte) || byte == '.' || byte == '+' || byte == 'e' || byte == 'E';
}

/* The text of the next value, if that is a number and whole. */
static inline char *take_number(JsonWalk *walk)
{
    enum { LONGEST = 1000 };
    Buffer *text = &walk->number;
    size_t length = 0;
    vec_reserve(text, LONGEST + 1);
    for (; length < LONGEST && fill_window(walk); walk->at++) {
        const char byte = walk->window.items[walk->at];
        if (!is_in_number(byte)) {
            text->items[length] = '\0';
            return text->items;
        }
        text->items[length++] = byte;
    }
    walk->is_cut = length < LONGEST && !walk->has_failed;
    return NULL;
}

/* One of a few digits, which ends within the window. */
static inline bool take_small_integer(JsonWalk *walk, int64_t *number)
{
    const char *start = walk->window.items + walk->at, *end = start;
    const char *last = start + MIN(walk->window.count - walk->at - 1, MOST_DECIMALS);
    for (*number = 0; end < last && *end >= '0' && *end <= '9'; end++)
        *number = *number * 10 + (*end - '0');
    if (is_in_number(*end))
        return false;
    walk->at += (size_t)(end - start);
    return true;
}

bool json_take_integer(JsonWalk *walk, int64_t *number)
{
    if (!starts_number(peek(walk)))
        return json_refuse(walk, "a number");
    if (take_small_integer(walk, number))
        return true;
    const char *text = take_number(walk);
    Decimal size;
    if (!text || !decimal_parse(text + (*text == '-'), &size))
        return json_refuse(walk, "a number of at most 63 bits");
    *number = *text == '-' ? -(int64_t)size.whole : (int64_t)size.whole;
    return true;
}

int64_t json_take_integer_or(JsonWalk *walk, int64_t otherwise)
{
    int64_t number;
    if (starts_number(peek(walk)))
        return json_take_integer(walk, &number) ? number : otherwise;
    json_skip(walk);
    return otherwise;
}

/* Inlined into one loop, as nearly all of a big file may be such numbers. */
__attribute__((flatten)) bool json_take_integers(JsonWalk *walk, WordVec *numbers)
{
    int64_t number = 0;
    for (json_enter_array(walk); json_next_item(walk) && json_take_integer(walk, &number);)
        vec_push(numbers, (uint64_t)number);
    return json_is_walking(walk);
}

bool json_take_decimal(JsonWalk *walk, Decimal *number)
{
    const char *text = starts_number(peek(walk)) ? take_number(walk) : json_take_text(walk);
    return text && decimal_parse(text, number);
}

bool json_walk_finish(JsonWalk *walk, Error *error)
{
    Warnings *warnings = &walk->job->draft->warnings;
    if (walk->is_cut && !progress_cancelled(walk->job->progress))
        warnings_add(warnings, "the file is cut off at offset %" PRIu64 ", so the profile is partial", walk->offset);
    else if (json_is_walking(walk) && skip_space(walk) != END)
        warnings_add(warnings, "the JSON ends at offset %" PRIu64 ", and what follows is not read",
                     walk->offset + walk->at);
    json_object_put(walk->value);
    json_tokener_free(walk->tokener);
    vec_free(&walk->window);
    vec_free(&walk->key);
    vec_free(&walk->number);
    return !walk->has_failed || fail(error, "%s", walk->problem.text);
}
