#include "model/names/jit_name.h"

#include "model/names/java_name.h"

#include <ctype.h>

/* What the readers below fill in. Each returns false if the form is not its own. */
typedef struct {
    JitName name;
    Buffer function, file;
} ParsedName;

static bool take_any(Slice *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (slice_take(text, prefixes[i]))
            return true;
    return false;
}

static void add_script(Slice script, Buffer *file)
{
    bool is_url = slice_starts_with(script, "file:///");
    for (const char *at = script.start + (is_url ? strlen("file://") : 0); at < script.end; at++) {
        char byte = 0;
        if (is_url && *at == '%' && script.end - at > 2 && isxdigit((unsigned char)at[1]) &&
            isxdigit((unsigned char)at[2]))
            byte = (char)strtoul((char[]){at[1], at[2], '\0'}, NULL, 16);
        vec_push(file, byte ? byte : *at);
        at += byte ? 2 : 0;
    }
}

static bool starts_with_script(Slice text)
{
    Slice after_scheme = text;
    while (slice_length(after_scheme) && (is_word_byte(*after_scheme.start) || *after_scheme.start == '-'))
        after_scheme.start++;
    return slice_starts_with(text, "/") || slice_starts_with(text, "./") || slice_starts_with(text, "node:") ||
           slice_starts_with(after_scheme, "://");
}

/* Both the function's name and its script's may have spaces, or be empty. If nothing tells where the script starts,
 * the function keeps all the words that may be its own. */
static const char *space_before_script(Slice text)
{
    if (slice_starts_with(text, " "))
        return text.start;
    for (const char *at = text.start; at < text.end; at++)
        if (*at == ' ' && (at + 1 == text.end || starts_with_script((Slice){at + 1, text.end})))
            return at;
    const char *last = memrchr(text.start, ' ', slice_length(text));
    return last ? last : text.end;
}

/* Its name is followed by its index and tier. */
static bool take_wasm_tier(Slice *text)
{
    const char *dash = memrchr(text->start, '-', slice_length(*text));
    uint32_t index;
    if (!dash || !(slice_is((Slice){dash, text->end}, "-liftoff") || slice_is((Slice){dash, text->end}, "-turbofan")))
        return false;
    text->end = dash;
    slice_take_last_number(text, '-', &index);
    return true;
}

/* "o" is for code that is entered in a loop, and "'" for code that is specialized to one closure. */
static void take_v8_tier(Slice *text)
{
    static const char *const tiers[] = {"~", "^", "+", "*", "o+", "o*"};
    if (take_any(text, tiers, ARRAY_LENGTH(tiers)))
        slice_take(text, "'");
}

static bool read_v8_function(Slice text, ParsedName *parsed)
{
    static const char *const tags[] = {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    if (!take_any(&text, tags, ARRAY_LENGTH(tags)) || slice_starts_with(text, ":"))
        return false;
    if (!take_wasm_tier(&text)) {
        take_v8_tier(&text);
        uint32_t last;
        if (slice_take_last_number(&text, ':', &last)) { /* before Node 18 there is no column */
            bool has_column = slice_take_last_number(&text, ':', &parsed->name.line);
            *(has_column ? &parsed->name.column : &parsed->name.line) = last;
        }
        const char *space = space_before_script(text);
        add_script((Slice){MIN(space + 1, text.end), text.end}, &parsed->file);
        text.end = space;
    }
    buffer_add_slice(&parsed->function, slice_length(text) ? text : slice_of("<anonymous>"));
    return true;
}

static bool read_v8_runtime_code(Slice text, ParsedName *parsed)
{
    static const char *const tags[] = {"Builtin:", "BytecodeHandler:", "Stub:",        "Handler:",     "Callback:",
                                       "LoadIC:",  "StoreIC:",         "KeyedLoadIC:", "KeyedStoreIC:"};
    Slice rest = text, flags = {text.end, text.end};
    if (slice_take(&rest, "RegExp.> src: '")) {
        for (const char *at = rest.start; (at = slice_find((Slice){at, text.end}, "' flags: '")) < text.end; at++) {
            rest.end = at;
            flags.start = at + strlen("' flags: '");
        }
        flags.end = slice_find_any(flags, "'");
    } else if (!slice_take(&rest, "RegExp:")) {
        buffer_add_slice(&parsed->function, text);
        return take_any(&rest, tags, ARRAY_LENGTH(tags)) && !slice_starts_with(rest, ":");
    }
    buffer_printf(&parsed->function, "RegExp:/%.*s/%.*s", (int)slice_length(rest), rest.start, (int)slice_length(flags),
                  flags.start);
    return true;
}

static bool read_python(Slice text, ParsedName *parsed)
{
    if (!slice_take(&text, "py::"))
        return false;
    slice_take_last_number(&text, ':', &parsed->name.line); /* only `record` adds it */
    const char *colon = slice_find_any(text, ":");
    buffer_add_slice(&parsed->function, (Slice){text.start, colon});
    buffer_add_slice(&parsed->file, (Slice){MIN(colon + 1, text.end), text.end});
    return colon < text.end && !slice_starts_with((Slice){colon, text.end}, "::");
}

/* instance void [Assembly] Space.Class::Method(int32)[Tier] */
static bool read_dotnet(Slice text, ParsedName *parsed)
{
    const char *tier = memrchr(text.start, '[', slice_length(text));
    if (tier && slice_ends_with(text, "]") && slice_ends_with((Slice){text.start, tier}, ")"))
        text.end = tier;
    Slice head = {text.start, slice_find(text, "::")}, assembly = {slice_find(head, " ["), head.end};
    const char *after = slice_find(assembly, "] ");
    if (head.end == text.end || after == head.end || !slice_ends_with(text, ")"))
        return false;
    buffer_add_slice(&parsed->function, (Slice){after + strlen("] "), text.end});
    return true;
}

static bool read_java_method(Slice text, ParsedName *parsed)
{
    return java_method_name(text, &parsed->function);
}

static bool read_java_runtime_code(Slice text, ParsedName *parsed)
{
    buffer_add_slice(&parsed->function, text);
    return is_java_runtime_code(text);
}

JitName jit_name_parse(const char *recorded, Interner *strings)
{
    static const struct {
        bool (*read)(Slice, ParsedName *);
        Runtime runtime;
        bool is_runtime_code;
    } forms[] = {
        {read_v8_function, RUNTIME_JAVASCRIPT, false}, {read_v8_runtime_code, RUNTIME_JAVASCRIPT, true},
        {read_python, RUNTIME_PYTHON, false},          {read_dotnet, RUNTIME_DOTNET, false},
        {read_java_method, RUNTIME_JAVA, false},       {read_java_runtime_code, RUNTIME_JAVA, true},
    };
    Slice text = slice_of(recorded);
    JitName name = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(forms) && !name.function; i++) {
        ParsedName parsed = {.name = {.runtime = forms[i].runtime, .is_runtime_code = forms[i].is_runtime_code}};
        if (forms[i].read(text, &parsed) && parsed.function.count) {
            name = parsed.name;
            name.function = intern_name(strings, buffer_string(&parsed.function));
            name.file = parsed.file.count ? intern_name(strings, buffer_string(&parsed.file)) : NULL;
        }
        vec_free(&parsed.function);
        vec_free(&parsed.file);
    }
    name.function = name.function ? name.function : intern_string(strings, recorded);
    return name;
}
