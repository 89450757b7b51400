/* The browser's state: one query with its result, the view that shows it, and the ways back. Every change builds the
 * new result and view beside the old ones, and swaps them in unless it was cancelled. */
#pragma once

#include "model/code/assembly.h"
#include "model/query/time/timeline.h"
#include "model/query/totals/lines.h"
#include "ui/tui/config.h"
#include "ui/tui/folds.h"
#include "ui/tui/view.h"

/* What undo returns to. */
typedef struct {
    Query query;
    Selection selection;
    size_t places; /* in the history at that time */
} Setting;

typedef enum { PANE_VIEW, PANE_SOURCE, PANE_PATH } PaneKind;

typedef struct {
    PaneKind focus;
    int source_scroll;
    List path_list;
    LineCosts line_costs; /* of the cursor's row, kept until the next key */
    bool has_line_costs;
    Timeline timeline; /* of the result */
} Panes;

typedef struct App {
    const Options *options;
    const Config *config;
    Analysis *analysis;
    Disassembler disassembler;
    Interner strings; /* of the queries */

    const Result *result;
    uint64_t early_stops; /* of the result: see chains_stopping_early() */
    View *view;
    const ViewType *main_type; /* the latest view that is no aside */
    VEC(Setting) undo;
    VEC(Bookmark) history;
    Folds folds;
    Panes panes;

    bool shows_full_names, shows_percent_of_parent, shows_source_pane;
    bool is_of_stream, is_paused;
    const char *stream_status; /* NULL unless more may come */
    int width, height;         /* as last drawn */
    Buffer message;            /* shown until the next key */
} App;

/* It has no result and no view until the first app_show. */
void app_init(App *app, const Profile *profile, const Binaries *binaries, const Options *options, const Config *config);
void app_free(App *app);

static inline const Query *app_query(const App *app)
{
    return &app->result->query;
}

static inline bool app_is_cancelled(const App *app)
{
    return is_cancelled(app->analysis->cancel);
}

/* A copy that lives as long as any query; NULL for an empty text. */
const char *app_keep(App *app, const char *text);
void app_say(App *app, const char *format, ...) PRINTF_LIKE(2);
/* For a place that is left without opening another view. */
void app_remember(App *app, Bookmark bookmark);

/* Each of these replaces the view, whose own struct is gone when they return true. They return false, and change
 * nothing, if cancelled or if the query makes no sense, which they then say. */
bool app_show(App *app, const Query *query, Bookmark bookmark);
bool app_set_query(App *app, const Query *query);
bool app_set_query_at(App *app, const Query *query, Bookmark bookmark);
bool app_undo(App *app);
bool app_go(App *app, Bookmark bookmark);
/* Returns to that entry of the history, and forgets it and the later ones. */
bool app_go_back_to(App *app, size_t entry);
bool app_go_back(App *app);

/* The same for another profile of the same stream, in which everything stays on its function. If it succeeds, the old
 * profile is no longer needed. `keeps_numbers` says that it has only grown from the old one. */
bool app_refresh(App *app, const Profile *profile, const Binaries *binaries, bool keeps_numbers);
