#include "model/query/fields.h"

#include "base/text.h"
#include "model/profile/events.h"
#include "model/query/filter/ranges.h"

#include <stdio.h>

const char *const order_names[] = {"callee", "caller", NULL};
const char *const group_names[] = {"function", "line", "address", "file", "dso", NULL};
const char *const dso_mode_names[] = {"leaf", "stack", "frames", NULL};
const char *const sort_names[] = {"self", "total", "name", "change", "magnitude", "ratio", NULL};
static const char *const split_names[] = {"none",  "comm", "process",    "thread", "cpu",
                                          "state", "run",  FIELD_PREFIX, NULL};
static const char *const sort_phrases[] = {
    NULL, "sorted by Total", "sorted by name", "worst change first", "biggest change first", "sorted by ratio"};
static const char *const weight_names[] = {"period", "samples", FIELD_PREFIX, NULL};
static const char *const percentage_names[] = {"absolute", "relative", NULL};

#define AT(member) offsetof(Query, member)
#define FILTER .is_filter = true
#define SAMPLE_FILTER FILTER, .needs = NEEDS_SINGLE_SAMPLES
#define WAIT_FILTER FILTER, .needs = NEEDS_SINGLE_SAMPLES | NEEDS_DERIVED_EVENTS

/* In the order of a query's description. */
// clang-format off
const QueryField query_fields[] = {
    {"order", FIELD_CHOICE, STAGE_SHOW, AT(order), SECTION_SHAPE, "callee|caller",
     "leaf first (default), or root first", "%s order", "%s order", .choices = order_names},
    {"max-stack", FIELD_COUNT, STAGE_SHAPE, AT(max_stack), SECTION_SHAPE, "N",
     "keep the N frames nearest the leaf (0: all)", "max-stack %s", .default_phrase = "max-stack all"},
    {"no-inline", FIELD_SWITCH, STAGE_SHAPE, AT(no_inline), SECTION_SHAPE, NULL,
     "show physical frames only", "inline off", "inline on",
     .opposite = "inline", .opposite_help = "show inline frames (default)"},
    {"wait-frames", FIELD_SWITCH, STAGE_SHAPE, AT(wait_frames), SECTION_SHAPE, NULL,
     "show the kernel and C library at a wait's leaf", .phrase = "wait frames", .is_for_rows = true},
    {"my-code", FIELD_SWITCH, STAGE_SHAPE, AT(my_code), SECTION_SHAPE, NULL,
     "hide all but your own frames", "my code", FILTER, .needs = NEEDS_LINES},
    {"my-code-path", FIELD_PATTERNS, STAGE_SHAPE, AT(my_code_paths), SECTION_SHAPE, "PATTERN",
     "the sources or DSOs that are yours; ! negates", .phrase = "my-code-path %s"},
    {"hide", FIELD_PATTERNS, STAGE_SHAPE, AT(hide), SECTION_SHAPE, "PATTERN",
     "hide these functions; their caller gets the cost", "hide %s", FILTER},
    {"prune", FIELD_PATTERNS, STAGE_SHAPE, AT(prune), SECTION_SHAPE, "PATTERN",
     "count all that these functions call as their Self", "prune %s", FILTER},
    {"root", FIELD_TEXT, STAGE_ROOT, AT(root), SECTION_SHAPE, "PATTERN",
     "start stacks at this function; drop the others", "root %s", FILTER},
    {"dso", FIELD_TEXT, STAGE_DSO, AT(dso), SECTION_FILTERS, "PATTERN",
     "keep matching DSOs; !PATTERN keeps the others", "dso /%s/", FILTER},
    {"dsos", FIELD_TEXT, STAGE_DSO, AT(dsos), SECTION_FILTERS, "A,B",
     "keep the DSOs with these exact names", "dsos %s", FILTER},
    {"dso-mode", FIELD_CHOICE, STAGE_SHAPE, AT(dso_mode), SECTION_FILTERS, "leaf|stack|frames",
     "test the leaf, any frame, or hide frames", .choices = dso_mode_names},
    {"no-kernel", FIELD_SWITCH, STAGE_HIDE, AT(no_kernel), SECTION_FILTERS, NULL,
     "hide kernel frames; their caller gets the cost", "no kernel", FILTER},
    {"symbol", FIELD_TEXT, STAGE_SYMBOL, AT(symbol), SECTION_FILTERS, "PATTERN",
     "keep samples taken in a matching function", "symbol %s", FILTER},
    {"focus", FIELD_PATTERNS, STAGE_FOCUS, AT(focus), SECTION_FILTERS, "PATTERN",
     "keep samples with it anywhere on the stack", "focus %s", FILTER},
    {"drop", FIELD_PATTERNS, STAGE_DROP, AT(drop), SECTION_FILTERS, "PATTERN",
     "drop samples with it anywhere on the stack", "drop %s", FILTER},
    {"comm", FIELD_TEXT, STAGE_THREAD, AT(comm), SECTION_FILTERS, "A,B",
     "keep threads with these names", "comm %s", SAMPLE_FILTER},
    {"pid", FIELD_NUMBERS, STAGE_THREAD, AT(pid), SECTION_FILTERS, "LIST",
     "keep these processes, as in 12,20-25", "pid %s", SAMPLE_FILTER},
    {"tid", FIELD_NUMBERS, STAGE_THREAD, AT(tid), SECTION_FILTERS, "LIST",
     "keep these threads", "tid %s", SAMPLE_FILTER},
    {"cpu", FIELD_NUMBERS, STAGE_CPU, AT(cpu), SECTION_FILTERS, "LIST",
     "keep these CPUs", "cpu %s", SAMPLE_FILTER},
    {"time", FIELD_TIME, STAGE_TIME, AT(time), SECTION_FILTERS, "RANGE",
     "2-3 (s from the start), 81.5,82, 0%-10%, 10%/2", "time %s", SAMPLE_FILTER},
    {"spans", FIELD_TEXT, STAGE_SHAPE, AT(spans), SECTION_FILTERS, "KIND",
     "busy, waits, START..END, event:NAME, file:PATH", "spans %s", .needs = NEEDS_ALL,
     .words = "request query transaction pause latency system call log"},
    {"idle-in", FIELD_PATTERNS, STAGE_SHAPE, AT(idle_in), SECTION_FILTERS, "PATTERN",
     "where busy spans wait for work", "idle in %s", .needs = NEEDS_SINGLE_SAMPLES | NEEDS_DERIVED_EVENTS},
    {"slowest", FIELD_PERCENT, STAGE_TIME, AT(slowest), SECTION_FILTERS, "P",
     "keep what lies in the longest P percent of spans", "slowest %s%%", WAIT_FILTER,
     .words = "request tail latency outlier p99"},
    {"span", FIELD_TEXT, STAGE_TIME, AT(span), SECTION_FILTERS, "START",
     "keep what lies in the span that starts then", "span %s", WAIT_FILTER},
    {"vs-rest", FIELD_SWITCH, STAGE_SHAPE, AT(vs_rest), SECTION_FILTERS, NULL,
     "compare --time or --slowest with the rest", "against the rest", SAMPLE_FILTER},
    {"events", FIELD_TEXT, STAGE_EVENT, AT(events), SECTION_NUMBERS, "A,B",
     "these events side by side; the first ranks", .is_for_rows = true, .needs = NEEDS_DERIVED_EVENTS},
    {"ratio", FIELD_TEXT, STAGE_EVENT, AT(ratio), SECTION_NUMBERS, "A/B",
     "add a column of one event over another", "ratio %s", .is_for_rows = true, .needs = NEEDS_DERIVED_EVENTS},
    {"state", FIELD_STATES, STAGE_STATE, AT(states), SECTION_FILTERS, "running|blocked|preempted",
     "of wall-time, keep these, as in blocked,preempted", "state %s", .choices = state_names, WAIT_FILTER},
    {"no-idle", FIELD_SWITCH, STAGE_THREAD, AT(no_idle), SECTION_FILTERS, NULL,
     "drop threads that only wait for work", "no idle", WAIT_FILTER},
    {"waiting-in", FIELD_PATTERNS, STAGE_WAITER, AT(waiting_in), SECTION_FILTERS, "PATTERN",
     "wakers of the waits with it on the stack", "waiting in %s", WAIT_FILTER},
    {"wait-ids", FIELD_TEXT, STAGE_WAITER, AT(chosen_waits), SECTION_FILTERS, "IDS",
     .help = "wakers of the waits that P has listed", WAIT_FILTER},
    {"event", FIELD_TEXT, STAGE_EVENT, AT(event), SECTION_FILTERS, "NAME",
     .help = "the event to show"},
    {"group-by", FIELD_CHOICE, STAGE_SHAPE, AT(group_by), SECTION_SHAPE, "function|line|address|file|dso",
     "what a row stands for", "by %s", .choices = group_names},
    {"join-instances", FIELD_SWITCH, STAGE_SHAPE, AT(joins_instances), SECTION_SHAPE, NULL,
     "one row for all instances of a template", .phrase = "instances joined"},
    {"split-by", FIELD_CHOICE, STAGE_SHAPE, AT(split_by), SECTION_SHAPE,
     "none|comm|process|thread|cpu|state|run|field:NAME",
     "make that the root frame of each stack", "split by %s", .choices = split_names,
     .name_offset = AT(split_field), .needs = NEEDS_SINGLE_SAMPLES},
    {"fold-recursion", FIELD_SWITCH, STAGE_SHAPE, AT(fold_recursion), SECTION_SHAPE, NULL,
     "leave out calls that repeat", .phrase = "recursion folded"},
    {"weight", FIELD_CHOICE, STAGE_SHAPE, AT(weight), SECTION_NUMBERS, "period|samples|field:NAME",
     "what a sample weighs (default period)", "weight %s", .choices = weight_names,
     .name_offset = AT(weight_field), .is_for_sums = true, .needs = NEEDS_SINGLE_SAMPLES},
    {"children", FIELD_SWITCH, STAGE_SHOW, AT(children), SECTION_NUMBERS, NULL,
     "rank by Total, and divide it among chains", .opposite = "no-children", .opposite_help = "rank by Self (default)"},
    {"sort", FIELD_CHOICE, STAGE_SHOW, AT(sort), SECTION_NUMBERS, "self|total|name|change|magnitude|ratio",
     "the order of rows", "%s", .choices = sort_names, .choice_phrases = sort_phrases, .is_for_rows = true},
    {"depth", FIELD_COUNT, STAGE_SHOW, AT(depth), SECTION_SHAPE, "N",
     "show N levels; changes no number (0: all)", "depth %s", .is_for_rows = true},
    {"percent-limit", FIELD_PERCENT, STAGE_SHOW, AT(percent_limit), SECTION_NUMBERS, "P",
     "hide rows and chains below P percent", "limit %s%%", .is_for_rows = true},
    {"percentage", FIELD_CHOICE, STAGE_SHOW, AT(percentage), SECTION_NUMBERS, "absolute|relative",
     "of all samples, or of those that pass", "%% of filtered", "%% of all", .choices = percentage_names},
    {NULL, FIELD_SWITCH, STAGE_SHOW, .offset = AT(order_is_chosen)},
    {NULL, FIELD_SWITCH, STAGE_EVENT, .offset = AT(all_events)},
    {NULL, FIELD_SWITCH, STAGE_SHAPE, .offset = AT(keeps_repeats)},
    {NULL, FIELD_SWITCH, STAGE_SHAPE, .offset = AT(keeps_wait_frames)},
};
// clang-format on

const size_t query_field_count = ARRAY_LENGTH(query_fields);

#define foreach_field(field)                                                                                           \
    for (const QueryField *(field) = query_fields; (field) < query_fields + query_field_count; (field)++)
#define MEMBER(Type) (*(Type *)((char *)query + field->offset))
#define NAME_MEMBER (*(const char **)((char *)query + field->name_offset))

const QueryField *query_field_named(const char *name)
{
    foreach_field (field)
        if (field->name && (text_equal(field->name, name) || text_equal(field->opposite, name)))
            return field;
    return NULL;
}

static bool set_choice(Query *query, const QueryField *field, const char *value, Error *error)
{
    for (unsigned i = 0; field->choices[i]; i++) {
        bool takes_name = text_equal(field->choices[i], FIELD_PREFIX);
        if (takes_name ? starts_with(value, FIELD_PREFIX) && value[strlen(FIELD_PREFIX)]
                       : text_equal(field->choices[i], value)) {
            if (takes_name)
                NAME_MEMBER = value;
            MEMBER(unsigned) = i;
            return true;
        }
    }
    return fail(error, "'%s' is not one of %s", value, field->argument);
}

static bool check_ranges(const QueryField *field, const char *value, Error *error)
{
    Ranges ranges = {0};
    bool good = field->type == FIELD_TIME ? ranges_parse_time(value, 0, (Range){0}, &ranges, error)
                                          : ranges_parse_numbers(value, &ranges, error) &&
                                                (field->offset != AT(cpu) || !strchr(value, ':') ||
                                                 fail(error, "'%s' is not a list of CPUs, such as 0,2-5", value));
    vec_free(&ranges);
    return good;
}

bool query_set(Query *query, const char *name, const char *value, Error *error)
{
    const QueryField *field = query_field_named(name);
    uint64_t count;
    switch (field->type) {
    case FIELD_SWITCH:
        MEMBER(bool) = text_equal(field->name, name);
        if (field->offset == AT(children) && query->sort <= SORT_TOTAL)
            query->sort = query_usual_sort(query);
        return true;
    case FIELD_CHOICE:
        query->order_is_chosen |= field->offset == AT(order);
        return set_choice(query, field, value, error);
    case FIELD_COUNT:
        if (!parse_unsigned(value, INT32_MAX, &count))
            return fail(error, "'%s' is not a whole number from 0 up", value);
        MEMBER(uint32_t) = (uint32_t)count;
        return true;
    case FIELD_PERCENT:
        if (!parse_percentage(value, &MEMBER(double)))
            return fail(error, "'%s' is not a percentage from 0 to 100", value);
        if (field->offset != AT(slowest))
            return true;
        query->span = NULL;
        return query->slowest > 0 || fail(error, "%s would keep no span", value);
    case FIELD_PATTERNS:
        if (MEMBER(PatternList).count == MOST_PATTERNS)
            return fail(error, "can be given at most %d times", MOST_PATTERNS);
        MEMBER(PatternList).items[MEMBER(PatternList).count++] = value;
        query->chosen_waits = field->offset == AT(waiting_in) ? NULL : query->chosen_waits;
        return true;
    case FIELD_STATES:
        MEMBER(const char *) = value;
        return states_parse(value, &(unsigned){0}, error);
    default:
        MEMBER(const char *) = value;
        if (field->offset == AT(events)) /* their first is to rank, whatever did before */
            query->event = NULL;
        if (field->offset == AT(span))
            query->slowest = 0;
        return field->type != FIELD_TEXT ? check_ranges(field, value, error)
                                         : *value || fail(error, "needs a value that is not empty");
    }
}

void query_copy_field(Query *query, const Query *from, const QueryField *field)
{
    size_t size = field->type == FIELD_SWITCH                                 ? sizeof(bool)
                  : field->type == FIELD_CHOICE || field->type == FIELD_COUNT ? sizeof(uint32_t)
                  : field->type == FIELD_PERCENT                              ? sizeof(double)
                  : field->type == FIELD_PATTERNS                             ? sizeof(PatternList)
                                                                              : sizeof(char *);
    memcpy(&MEMBER(char), (const char *)from + field->offset, size);
    if (field->name_offset)
        NAME_MEMBER = *(const char *const *)((const char *)from + field->name_offset);
}

void query_reset(Query *query, const QueryField *field)
{
    query_copy_field(query, &(Query){0}, field);
    if (field->offset == AT(waiting_in))
        query->chosen_waits = NULL;
    if (field->offset == AT(ratio) && query->sort == SORT_RATIO)
        query->sort = query_usual_sort(query);
}

/* A field's values as an option would give them. A switch that is on has one, which is empty. */
typedef struct {
    PatternList list;
    char number[32];
} Values;

static void read_values(const Query *query, const QueryField *field, Values *values)
{
    const char *only = NULL;
    if (field->type == FIELD_PATTERNS) {
        values->list = MEMBER(const PatternList);
        return;
    }
    if (field->type == FIELD_SWITCH) {
        only = MEMBER(const bool) ? "" : NULL;
    } else if (field->type == FIELD_CHOICE) {
        only = MEMBER(const unsigned) ? field->choices[MEMBER(const unsigned)] : NULL;
        only = text_equal(only, FIELD_PREFIX) ? NAME_MEMBER : only;
    } else if (field->type == FIELD_COUNT || field->type == FIELD_PERCENT) {
        double number = field->type == FIELD_COUNT ? MEMBER(const uint32_t) : MEMBER(const double);
        snprintf(values->number, sizeof values->number, field->type == FIELD_COUNT ? "%.0f" : "%g", number);
        only = number > 0 ? values->number : NULL;
    } else {
        only = MEMBER(const char *const);
    }
    values->list = (PatternList){{only}, only != NULL};
}

bool query_is_default(const Query *query, const QueryField *field)
{
    Values values;
    read_values(query, field, &values);
    return !values.list.count;
}

void query_keep_strings(Query *query, Interner *strings)
{
    foreach_field (field) {
        if (field->type == FIELD_TEXT || field->type == FIELD_NUMBERS || field->type == FIELD_TIME)
            MEMBER(const char *) = intern_string(strings, MEMBER(const char *));
        for (size_t i = 0; field->type == FIELD_PATTERNS && i < MEMBER(PatternList).count; i++)
            MEMBER(PatternList).items[i] = intern_string(strings, MEMBER(PatternList).items[i]);
        if (field->name_offset)
            NAME_MEMBER = intern_string(strings, NAME_MEMBER);
    }
}

void query_clear_filters(Query *query)
{
    foreach_field (field)
        if (field->is_filter)
            query_reset(query, field);
}

bool query_same_result(const Query *a, const Query *b)
{
    bool is_same = true;
    foreach_field (field) {
        Values first, second;
        read_values(a, field, &first);
        read_values(b, field, &second);
        is_same &= field->stage == STAGE_SHOW || first.list.count == second.list.count;
        for (size_t i = 0; is_same && field->stage != STAGE_SHOW && i < first.list.count; i++)
            is_same = text_equal(first.list.items[i], second.list.items[i]);
    }
    return is_same;
}

Needs query_needs(const Query *query)
{
    Needs needs = query->group_by == GROUP_LINE || query->group_by == GROUP_FILE ? NEEDS_LINES : 0;
    needs |= query_names_fields(query) ? NEEDS_FIELDS : 0;
    needs |= derivation_named(query->event) ? NEEDS_DERIVED_EVENTS : 0;
    needs |= text_equal(query->event, MEANWHILE_EVENT) ? NEEDS_SINGLE_SAMPLES : 0;
    foreach_field (field)
        needs |= query_is_default(query, field) ? 0 : field->needs;
    return needs & NEEDS_DERIVED_EVENTS ? needs | NEEDS_LINES : needs; /* files tell where a program waited */
}

void query_describe(const Query *query, bool is_brief, Buffer *text)
{
    const size_t start = text->count;
    foreach_field (field) {
        Values values;
        read_values(query, field, &values);
        if (!values.list.count && field->default_phrase && !is_brief) {
            buffer_add(text, text->count > start ? " | " : "");
            buffer_printf(text, field->default_phrase, field->choices ? field->choices[0] : "");
        }
        for (size_t i = 0; field->phrase && i < values.list.count; i++) {
            buffer_add(text, text->count > start ? " | " : "");
            buffer_printf(text, field->phrase,
                          field->choice_phrases ? field->choice_phrases[MEMBER(const unsigned)] : values.list.items[i]);
        }
        if (field->offset == AT(dso_mode) && (query->dso || query->dsos))
            buffer_printf(text, " %s", dso_mode_names[query->dso_mode]);
    }
}

void add_shell_word(Buffer *text, const char *word)
{
    bool is_plain =
        *word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:%@")];
    buffer_add(text, is_plain ? " " : " '");
    for (; *word; word++)
        buffer_printf(text, *word == '\'' ? "'\\%c'" : "%c", *word);
    buffer_add(text, is_plain ? "" : "'");
}

void query_spell(const Query *query, Stage only, Buffer *text)
{
    foreach_field (field) {
        Values values;
        read_values(query, field, &values);
        /* A default has to be spelt where leaving it out would mean something else. */
        if (!values.list.count &&
            ((field->offset == AT(sort) && query->children) || (field->offset == AT(order) && query->order_is_chosen)))
            values.list = (PatternList){{field->choices[0]}, 1};
        for (size_t i = 0; field->name && (!only || field->stage == only) && i < values.list.count; i++) {
            buffer_printf(text, " --%s", field->name);
            if (field->type != FIELD_SWITCH)
                add_shell_word(text, values.list.items[i]);
        }
    }
}
