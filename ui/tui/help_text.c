#include "ui/tui/help_text.h"

#include "ui/tui/rows.h"

enum { MOST_ANSWERS = 4, MOST_KEYS = 3 };

static const struct {
    const char *question;
    Hint answers[MOST_ANSWERS];
} questions[] = {
    {"What is hot?",
     {{ACTION_ENTER, "who calls it"}, {ACTION_ORDER, "top down"}, {ACTION_VIEW_FLAME, "flame"}, {ACTION_FIND, "find"}}},
    {"Which of my lines?",
     {{ACTION_MY_CODE, "my code"},
      {ACTION_VIEW_SOURCE, "source"},
      {ACTION_VIEW_ASSEMBLY, "assembly"},
      {ACTION_EXPAND_INLINES, "inline chain"}}},
    {"Why does it wait?",
     {{ACTION_NEXT_EVENT, "wall-time"}, {ACTION_WAKERS, "who ended the wait"}, {ACTION_IDLE, "hide idle"}}},
    {"Slow requests?", {{ACTION_VIEW_SPANS, "the slowest"}, {ACTION_VS_REST, "those against the rest"}}},
    {"When, and where?",
     {{ACTION_VIEW_THREADS, "threads and time"}, {ACTION_SPLIT_BY, "split stacks"}, {ACTION_VIEW_DSOS, "DSOs"}}},
    {"What changed?", {{ACTION_BIGGEST_CHANGES, "in a diff"}, {ACTION_VS_REST, "in a time range, against the rest"}}},
    {"To narrow down",
     {{ACTION_FOCUS, "focus"}, {ACTION_DROP, "drop"}, {ACTION_DSO_PATTERN, "dso"}, {ACTION_OPTION, "any option"}}},
    {"To go back", {{ACTION_UNDO, "undo"}, {ACTION_CLEAR_FILTERS, "clear filters"}, {ACTION_BACK, "last place"}}},
};

static const char marks[] = "\nMarks\n"
                            "  ~            an inline frame; after a change in a diff, it may be noise\n"
                            "  >            a function that left by a tail call\n"
                            "  !            a truncated stack: its callers are missing\n"
                            "  ?            a frame that is only inferred\n"
                            "  Self*        includes the cost of hidden frames\n"
                            "  Tot>=        counts only the frames that max-stack keeps\n";

static void add_questions(const App *app, Buffer *text)
{
    buffer_add(text, "Start here\n");
    for (size_t i = 0; i < ARRAY_LENGTH(questions); i++) {
        buffer_printf(text, "  %-20s", questions[i].question);
        for (size_t answer = 0; answer < MOST_ANSWERS && questions[i].answers[answer].text; answer++)
            add_hint(app, questions[i].answers[answer], text);
        while (text->items[text->count - 1] == ' ')
            text->count--;
        buffer_add(text, "\n");
    }
}

void add_help_text(const App *app, Buffer *text)
{
    add_questions(app, text);
    buffer_add(text, marks);
    for (const ActionInfo *info = action_table; info < action_table + action_table_length; info++) {
        AUTO_BUFFER keys = {0};
        config_add_keys(app->config, info->action, MOST_KEYS, &keys);
        if (info->action == ACTION_NONE)
            buffer_printf(text, "\n%s\n", info->help);
        else
            buffer_printf(text, "  %-12s %s\n", keys.count ? buffer_string(&keys) : "(no key)", info->help);
    }
}
