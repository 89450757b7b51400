#include "model/names/run_ids.h"

#include "base/text.h"
#include "model/names/slice.h"

static const char digits[] = "0123456789", hex_digits[] = "0123456789abcdefABCDEF";

static bool is_alphanumeric(char byte)
{
    return is_word_byte(byte) && byte != '_' && byte != '$';
}

static const char *skip_number(const char *at)
{
    return starts_with(at, "0x") ? at + 2 + strspn(at + 2, hex_digits) : at + strspn(at, digits);
}

/* As in $12/0x00007f5c, which come in several spellings. */
static const char *skip_numbers(const char *at)
{
    while (is_digit(*at) || (*at && strchr("$/._+-", *at) && is_digit(at[1])))
        at = skip_number(at + !is_digit(*at));
    return at;
}

static const char *skip_random_word(const char *at)
{
    while (is_alphanumeric(*at))
        at++;
    return at;
}

static const char *skip_hash(const char *at)
{
    enum { RUST_HASH_DIGITS = 16 };
    return strspn(at, hex_digits) == RUST_HASH_DIGITS ? at + RUST_HASH_DIGITS : at;
}

/* The end of an id that a runtime or a tool announces by the words before it, or `at`. */
static const char *skip_announced_id(const char *name, const char *at)
{
    static const struct {
        const char *before;
        const char *(*skip)(const char *);
    } forms[] = {
        {"$$Lambda", skip_numbers},
        {"MH", skip_numbers},
        {"$Proxy", skip_number},
        {"jdk.proxy", skip_number},
        {"jdk/proxy", skip_number},
        {"GeneratedMethodAccessor", skip_number},
        {"ConstructorAccessor", skip_number},
        {"CGLIB$$", skip_random_word},
        {"ByGuice$$", skip_random_word},
        {"$HibernateProxy$", skip_random_word},
        {"$ByteBuddy$", skip_random_word},
        {"$MockitoMock$", skip_random_word},
        {"::h", skip_hash},
        {"perf-", skip_number},
        {"jitted-", skip_numbers},
        {"jit-", skip_number},
    };
    const Slice before = {name, at};
    for (size_t i = 0; i < ARRAY_LENGTH(forms); i++)
        if (slice_ends_with(before, forms[i].before) && (*forms[i].before != 'M' || strstr(name, "LambdaForm$")))
            return forms[i].skip(at);
    return at;
}

/* A short number, as in op_0x10, is a constant unless it is an offset. */
static const char *skip_address(const char *name, const char *at)
{
    enum { FEWEST_DIGITS = 6 };
    if (!starts_with(at, "0x") || (at > name && is_word_byte(at[-1]) && at[-1] != '$'))
        return at;
    size_t count = strspn(at + 2, hex_digits);
    return count >= FEWEST_DIGITS || (count && (at == name || at[-1] == '+')) ? at + 2 + count : at;
}

/* A pid as a key of bpftrace, or an address without 0x. */
static bool is_bare_id(const char *name)
{
    enum { FEWEST_HEX_DIGITS = 8 };
    size_t length = strlen(name);
    return strpbrk(name, digits) &&
           (strspn(name, digits) == length || (length >= FEWEST_HEX_DIGITS && strspn(name, hex_digits) == length));
}

static bool has_thread_word(const char *name)
{
    static const char *const words[] = {"thread", "worker", "pool", "process", "exec", "task", "goroutine", "fiber"};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    return false;
}

/* No function's name has a dash, a space or a # outside brackets, but for those of Lisp, such as sha-256. */
static bool looks_like_thread(const char *name, bool may_be_thread)
{
    const char *after_process = starts_with(name, "process ") ? skip_number(name + strlen("process ")) : name;
    if (starts_with(name, "thread (") || (after_process > name && *after_process == ':') || strstr(name, "tid=") ||
        strstr(name, "pid="))
        return true;
    const char *parenthesis = strchr(name, '(');
    if (strstr(name, "::") || strpbrk(name, "<{") || (parenthesis && parenthesis != name && parenthesis[-1] != ' '))
        return false;
    return may_be_thread || (has_thread_word(name) && strpbrk(name, "- #"));
}

/* Numbers that stand by themselves. In the threads of a pool, those joined to a word count too: worker_3, Thread7. */
static const char *skip_thread_number(const char *name, const char *at)
{
    const char *end = skip_number(at);
    if (end == at || at == name || is_digit(at[-1]) || is_alphanumeric(*end))
        return at;
    return strchr("- #/:=([", at[-1]) || (at[-1] != '.' && !*end && has_thread_word(name)) ? end : at;
}

void add_name_without_ids(const char *name, bool may_be_thread, Buffer *text)
{
    if (is_bare_id(name)) {
        buffer_add(text, "*");
        return;
    }
    bool is_thread = looks_like_thread(name, may_be_thread);
    for (const char *at = name; *at;) {
        const char *end = skip_announced_id(name, at);
        end = end > at ? end : skip_address(name, at);
        end = end > at || !is_thread ? end : skip_thread_number(name, at);
        vec_push(text, end > at ? '*' : *at);
        at = MAX(end, at + 1);
    }
}
