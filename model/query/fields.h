/* The one table of a query's fields. Parsing, comparing, clearing, describing and spelling a query derive from it, and
 * so do its options, their help and their completions. */
#pragma once

#include "base/buffer.h"
#include "model/profile/profile.h"
#include "model/query/query.h"

/* Where a field takes effect, in that order. A sample that is left out is so at one stage. */
typedef enum {
    STAGE_NONE,
    STAGE_EVENT,
    STAGE_THREAD,
    STAGE_CPU,
    STAGE_TIME,
    STAGE_STATE,
    STAGE_WAITER,
    STAGE_DSO,
    STAGE_SYMBOL,
    STAGE_FOCUS,
    STAGE_DROP,
    STAGE_ROOT,
    STAGE_HIDE,
    STAGE_SHAPE,
    STAGE_SHOW, /* a change needs no new result */
} Stage;

typedef enum {
    FIELD_SWITCH,
    FIELD_CHOICE,
    FIELD_COUNT,
    FIELD_PERCENT,
    FIELD_TEXT,
    FIELD_NUMBERS,
    FIELD_TIME,
    FIELD_STATES,
    FIELD_PATTERNS
} FieldType;

/* The first headings of --help. */
typedef enum { SECTION_SHAPE, SECTION_NUMBERS, SECTION_FILTERS } HelpSection;

typedef struct {
    const char *name; /* of its option; NULL if only commands set it */
    FieldType type;
    Stage stage;
    size_t offset;
    HelpSection section;
    const char *argument, *help;
    const char *phrase;         /* that describes it, with %s for the value; NULL to say nothing */
    const char *default_phrase; /* the same at its default */
    const char *const *choices;
    size_t name_offset;                   /* if FIELD_PREFIX is a choice, of the member that gets the whole value */
    const char *opposite, *opposite_help; /* the option that turns a switch off */
    bool is_filter;                       /* clearing the filters resets it */
    bool is_for_rows;                     /* only the browser and reports have any use for it */
    bool is_for_sums;                     /* those and the exports */
    Needs needs;
    const char *const *choice_phrases; /* for `phrase`, where a choice's own name would say too little */
    const char *words;                 /* that users may look for it by, other than those of its name and help */
} QueryField;

extern const QueryField query_fields[];
extern const size_t query_field_count;
extern const char *const order_names[], *const group_names[], *const dso_mode_names[], *const sort_names[];

/* Also by the name of its opposite. NULL if there is none. */
const QueryField *query_field_named(const char *name);

/* `name` is the field's own or its opposite. `value` is NULL for a switch, and must outlive the query. */
bool query_set(Query *query, const char *name, const char *value, Error *error);
void query_copy_field(Query *query, const Query *from, const QueryField *field);
void query_reset(Query *query, const QueryField *field);
bool query_is_default(const Query *query, const QueryField *field);
/* Points its strings at copies, so that it outlives the profile that some may have come from. */
void query_keep_strings(Query *query, Interner *strings);
void query_clear_filters(Query *query);
/* Whether they differ only in how a result is shown. */
bool query_same_result(const Query *a, const Query *b);
Needs query_needs(const Query *query);

/* Every setting, parted by " | ". If `is_brief`, those at their default are left out. */
void query_describe(const Query *query, bool is_brief, Buffer *text);
/* Appends the options that ask for the query, or for its one stage, each after a space and quoted for a shell. */
void query_spell(const Query *query, Stage only, Buffer *text);
void add_shell_word(Buffer *text, const char *word);
