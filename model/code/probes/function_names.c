#include "model/code/probes/function_names.h"

#include "base/clone_suffix.h"
#include "base/text.h"
#include "model/names/demangle.h"
#include "model/names/short_name.h"

/* A probe on the return of what was never called would overwrite live data on the stack. A thunk, and a part that
 * follows an inlined head, would start a span twice. */
static bool starts_a_call(const char *symbol)
{
    return !strstr(symbol, ".cold") && !strstr(symbol, ".part.") && !starts_with(symbol, "_ZT");
}

/* The last identifier before the parameters, which a mangled name holds as it is. */
static char *last_word(const char *name)
{
    const char *end = name + strcspn(name, "(<"), *start = end;
    while (start > name && !strchr(":~ ", start[-1]))
        start--;
    return xstrndup(start, starts_with(start, "operator") ? 0 : (size_t)(end - start));
}

static void match(NamedFunction found, const char *symbol, const char *wanted, Interner *strings, NamedFunctions *list)
{
    const unsigned flags =
        KEEP_SCOPES | (strchr(wanted, '(') ? KEEP_PARAMETERS : 0U) | (strchr(wanted, '<') ? KEEP_TEMPLATES : 0U);
    AUTO_BUFFER spelt = {0};
    short_name(found.name, flags, &spelt);
    AUTO_FREE char *scoped = xprintf("::%s", wanted);
    found.is_exact =
        text_equal(wanted, symbol) || text_equal(wanted, found.name) || text_equal(wanted, buffer_string(&spelt));
    found.name = intern_string(strings, buffer_string(&spelt));
    if (found.is_exact || ends_with(found.name, scoped))
        vec_push(list, found);
}

NamedFunctions functions_named(const FunctionList *list, const char *wanted, Interner *strings)
{
    AUTO_FREE char *word = last_word(wanted);
    VEC(const ListedFunction *) candidates = {0};
    StringVec symbols = {0}, names = {0};
    vec_foreach (function, &list->functions) {
        if (!strstr(function->name, word) || !starts_a_call(function->name))
            continue;
        const size_t length = strcspn(function->name, "@");
        AUTO_FREE char *symbol = xstrndup(
            function->name,
            text_equal(function->name, wanted) ? length : length_before_suffix(function->name, length, SUFFIX_CLONE));
        vec_push(&candidates, function);
        vec_push(&symbols, intern_string(strings, symbol));
        vec_push(&names, vec_last(&symbols));
    }
    Warnings unread = {0};
    demangle_strings(&names, strings, &unread);
    NamedFunctions found = {0};
    for (size_t i = 0; i < candidates.count; i++)
        match((NamedFunction){candidates.items[i], .name = names.items[i]}, symbols.items[i], wanted, strings, &found);
    warnings_free(&unread);
    vec_free(&candidates);
    vec_free(&symbols);
    vec_free(&names);
    return found;
}
