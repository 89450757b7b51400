/* What must hold for every name, tried on those of real programs. NAME_LIST may name a longer list. */
#include "base/compress.h"
#include "base/text.h"
#include "model/names/fit.h"
#include "model/names/generic_name.h"
#include "model/names/jit_name.h"
#include "model/names/labels.h"
#include "model/names/short_name.h"

#include "tests/unit/support/unit.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>

typedef struct {
    const char *own; /* empty if it is not known */
    const char *name, *label;
    bool is_pattern; /* a regular expression, whose brackets need not pair */
} RealName;

static VEC(RealName) names;
static Interner strings;
static size_t faults;

static void read_list(Buffer *list)
{
    const char *path = getenv("NAME_LIST");
    FILE *file = fopen(path ? path : PROJECT_ROOT "/tests/fixtures/names/names.tsv.xz", "rb");
    assert_non_null(file);
    AUTO_BUFFER packed = {0};
    char block[BUFSIZ];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        vec_append(&packed, block, size);
    fclose(file);
    assert_true(decompress(CODEC_XZ, packed.items, packed.count, UINT32_MAX, list));
}

static void load_names(void)
{
    if (names.count)
        return;
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    AUTO_BUFFER list = {0};
    read_list(&list);
    VEC(LabelRequest) requests = {0};
    char *rest = buffer_string(&list);
    for (char *line; (line = text_next_line(&rest)) && *line;) {
        bool is_generated = starts_with(strsep(&line, "\t"), "jit-");
        const char *own = intern_string(&strings, strsep(&line, "\t"));
        JitName parsed = is_generated ? jit_name_parse(line, &strings) : (JitName){0};
        const char *name = is_generated ? parsed.function : intern_string(&strings, line);
        vec_push(&names, (RealName){own, name, NULL, starts_with(name, "RegExp:")});
        vec_push(&requests, (LabelRequest){.name = name,
                                           .dso = "program",
                                           .static_in = parsed.file,
                                           .is_named = true,
                                           .is_generated = is_generated});
    }
    assert_true(names.count > 5000);
    AUTO_FREE const char **labels = xcalloc(names.count, sizeof *labels);
    labels_make(requests.items, requests.count, &strings, labels, NULL);
    for (size_t i = 0; i < names.count; i++)
        names.items[i].label = labels[i];
    vec_free(&requests);
}

static void check(bool holds, const char *what, const RealName *name, const char *text)
{
    if (!holds && faults++ < (getenv("NAME_LIST") ? SIZE_MAX : 20))
        fprintf(stderr, "%s: \"%s\", own name \"%s\", from %s\n", what, text, name->own, name->name);
}

static void assert_no_faults(void)
{
    size_t found = faults;
    faults = 0;
    assert_int_equal(found, 0);
}

/* Angle brackets are also signs: those of operators and arrows are left out, and all in a name with an expression. */
static bool is_balanced(const char *text)
{
    static const char *const signs[] = {"operator<=>", "operator<<", "operator>>", "operator<",
                                        "operator>",   "->",         "<-chan",     "chan<-"};
    bool has_angles = !strstr(text, ")<(") && !strstr(text, ")<<(") && !strstr(text, ")>>(") && !strstr(text, "<=(") &&
                      !strstr(text, ">=(");
    const char *opening = has_angles ? "([{<" : "([{", *closing = has_angles ? ")]}>" : ")]}";
    AUTO_BUFFER open = {0};
    for (const char *at = text; *at; at++) {
        size_t sign = 0;
        while (sign < ARRAY_LENGTH(signs) &&
               (*at != *signs[sign] || !starts_with(at, signs[sign]) || (*at == 'o' && at > text && at[-1] == '_')))
            sign++;
        if (sign < ARRAY_LENGTH(signs))
            at += strlen(signs[sign]) - 1;
        else if (strchr(opening, *at))
            vec_push(&open, closing[strchr(opening, *at) - opening]);
        else if (strchr(closing, *at) && (!open.count || open.items[--open.count] != *at))
            return false;
    }
    return !open.count;
}

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
            return true;
    return !*word;
}

TEST(a_short_name_has_the_own_name_and_at_most_one_scope)
{
    load_names();
    vec_foreach (name, &names) {
        AUTO_BUFFER text = {0};
        short_name(name->name, 0, &text);
        const char *brief = buffer_string(&text), *scope = strstr(brief, "::");
        check(has_word(brief, name->own) && has_word(name->label, name->own), "lost its name", name, name->label);
        check(name->is_pattern || (is_balanced(brief) && is_balanced(name->label)), "unbalanced", name, name->label);
        bool has_closure = strpbrk(brief, "{$") || strstr(brief, "<lambda");
        check(!scope || has_closure || strstr(brief, "operator ") || (!strstr(scope + 1, "::") && !strchr(brief, ' ')),
              "not short", name, brief);
    }
    assert_no_faults();
}

TEST(no_two_labels_are_equal)
{
    load_names();
    Map seen = {0};
    for (uint32_t i = 0; i < names.count; i++)
        check(map_intern(&seen, (uintptr_t)names.items[i].label, 0, i) == i, "twice", &names.items[i],
              names.items[i].label);
    map_free(&seen);
    assert_no_faults();
}

static void check_fit(const RealName *name, const char *whole, int width, size_t needed)
{
    AUTO_BUFFER text = {0};
    name_fit(whole, width, &text);
    const char *fitted = buffer_string(&text);
    check(text.count && mbstowcs(NULL, fitted, 0) <= (size_t)width, "wrong width", name, fitted);
    check(name->is_pattern || is_balanced(fitted) || text_equal(fitted, whole), "unbalanced", name, fitted);
    if ((size_t)width >= needed)
        check(has_word(fitted, name->own), "lost its name", name, fitted);
    else if (width > 4 && *name->own && *name->own != '~')
        check(strncmp(fitted, name->own, strcspn(fitted, ".")) == 0, "not cut at the end", name, fitted);
}

TEST(the_own_name_survives_wherever_it_fits)
{
    static const int widths[] = {1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 15, 20, 25, 30, 40, 60, 100};
    load_names();
    vec_foreach (name, &names) {
        AUTO_BUFFER text = {0};
        short_name(name->name, 0, &text);
        /* A destructor needs "::" before it, and the function around a closure needs dots after it. */
        size_t needed = strlen(name->own) + (*name->own == '~' || !ends_with(buffer_string(&text), name->own) ? 2 : 0);
        for (size_t i = 0; i <= ARRAY_LENGTH(widths); i++) {
            int width = i < ARRAY_LENGTH(widths) ? widths[i] : MAX((int)needed, 1);
            check_fit(name, name->label, width, needed);
            check_fit(name, name->name, width, needed);
        }
    }
    assert_no_faults();
}

TEST(a_generic_name_keeps_the_own_name_and_is_its_own_generic_name)
{
    load_names();
    vec_foreach (name, &names) {
        AUTO_BUFFER once = {0}, twice = {0}, brief = {0};
        generic_name(name->name, &once);
        generic_name(buffer_string(&once), &twice);
        short_name(once.items, 0, &brief);
        check(has_word(buffer_string(&brief), name->own), "lost its name", name, once.items);
        check(text_equal(once.items, buffer_string(&twice)), "changes again", name, once.items);
        check(text_equal(once.items, name->name) || is_balanced(once.items), "unbalanced", name, once.items);
    }
    assert_no_faults();
}

RUN(CASE(a_short_name_has_the_own_name_and_at_most_one_scope), CASE(no_two_labels_are_equal),
    CASE(the_own_name_survives_wherever_it_fits), CASE(a_generic_name_keeps_the_own_name_and_is_its_own_generic_name))
