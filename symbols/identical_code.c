#include "symbols/identical_code.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/dies.h"

#include "base/clone_suffix.h"
#include "symbols/mangled_name.h"
#include <dwarf.h>

typedef enum { NO_MATCH, MATCHES_PART, MATCHES_WHOLE } FunctionMatch;

/* The suspects' functions are listed only when a name is in doubt. */
typedef struct {
    Dwarf *dwarf;
    const WordVec *suspects;
    bool is_listed;
    Interner names;
} CandidateFunctions;

static bool is_name_or_clone(const char *symbol, const char *name)
{
    return starts_with(symbol, name) &&
           (strlen(name) == length_before_suffix(symbol, strcspn(symbol, "@"), SUFFIX_ANY) ||
            strchr("@", symbol[strlen(name)]));
}

/* gcc gives a static function of C++ only its plain name, which a mangled one holds after its length. */
static FunctionMatch match(const char *symbol, const Scope *function)
{
    if (is_name_or_clone(symbol, function->identity) || is_name_or_clone(symbol, function->name))
        return MATCHES_WHOLE;
    if (!name_is_mangled(symbol) || name_is_mangled(function->name))
        return NO_MATCH;
    int length = (int)strcspn(function->name, "<");
    AUTO_FREE char *part = xprintf("%d%.*s", length, length, function->name);
    return strstr(symbol, part) ? MATCHES_PART : NO_MATCH;
}

static void list_definitions(CandidateFunctions *definitions)
{
    definitions->is_listed = true;
    vec_foreach (offset, definitions->suspects) {
        Dwarf_Die die;
        bool more = dwarf_offdie(definitions->dwarf, *offset, &die) && dwarf_child(&die, &die) == 0;
        for (; more; more = dwarf_siblingof(&die, &die) == 0)
            if (dwarf_tag(&die) == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration) &&
                !dwarf_hasattr(&die, DW_AT_inline))
                intern_string(&definitions->names,
                              dwarf_formstring(die_inherit(&die, DW_AT_name, &(Dwarf_Attribute){0})));
    }
}

/* An alias is a better name than the function's own, and has no body in the source. */
static bool is_public_alias(CandidateFunctions *definitions, const Symbol *symbol, const Symbol *own)
{
    bool is_better = (symbol->binding != STB_LOCAL && own->binding == STB_LOCAL) ||
                     strspn(symbol->name, "_") < strspn(own->name, "_") || symbol->binding == STB_WEAK ||
                     starts_with(own->name, "__GI_"); /* glibc's name for calls from within itself */
    if (!is_better || name_is_mangled(symbol->name))
        return false;
    if (!definitions->is_listed)
        list_definitions(definitions);
    return intern_find(&definitions->names, symbol->name, strcspn(symbol->name, "@")) == NONE;
}

static bool is_static_in(const Symbol *symbol, const Scope *function)
{
    return symbol->origin && function->static_in &&
           text_equal(path_base(symbol->origin), path_base(function->static_in));
}

/* NULL if the symbol is to stay. */
static const Symbol *own_symbol(DsoFiles *dso, const ResolvedLocation *location, CandidateFunctions *definitions)
{
    const Scope *function = &location->scopes[location->scope_count - 1];
    size_t count;
    const Symbol *aliases = dso_aliases(dso, location->start, &count),
                 *symbol = count ? dso_symbol(dso, location->address) : NULL, *best = symbol;
    for (size_t i = 0; symbol && i < count; i++) {
        int order = COMPARE(match(aliases[i].name, function), match(best->name, function));
        if (order > 0 || (!order && match(best->name, function) && is_static_in(&aliases[i], function)))
            best = &aliases[i];
    }
    return best == symbol || is_public_alias(definitions, symbol, best) ? NULL : best;
}

void name_folded_code(DsoFiles *dso, ResolvedLocation *locations, size_t count, Dwarf *dwarf, const WordVec *suspects,
                      Interner *strings)
{
    CandidateFunctions definitions = {.dwarf = dwarf, .suspects = suspects};
    const ResolvedLocation *judged = NULL;
    const Symbol *own = NULL;
    for (ResolvedLocation *location = locations; location < locations + count; location++) {
        if (!location->symbol || !location->scope_count || !location->scopes[location->scope_count - 1].name ||
            location->is_assembly)
            continue;
        if (!judged || judged->start != location->start)
            own = own_symbol(dso, location, &definitions);
        judged = location;
        if (own)
            location_set_symbol(location, dso->recorded.kind, own, strings);
    }
    interner_free(&definitions.names);
}
