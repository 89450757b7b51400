/* The browser's state: one query, its result, one selection, and the view that shows them. It knows no terminal:
 * presses go in and a canvas comes out. */
#pragma once

#include "ui/tui/config.h"
#include "ui/tui/prompt.h"
#include "ui/tui/view.h"

/* What Backspace returns to. */
typedef struct {
    const ViewType *type;
    Selection selection;
    uint32_t anchor; /* whatever else the view needs to open as it was; NONE at first */
} Spot;

typedef VEC(Spot) Spots;

typedef struct {
    Query query;
    Selection selection;
} Setting;

/* What the cursor is on, where that is more exact than the selection. Any may be NONE. */
typedef struct {
    uint32_t frame, source, line, dso;
    int64_t tid;
} Pointed;

typedef enum { PANE_VIEW, PANE_SOURCE, PANE_PATH } PaneKind;

/* How things stood before the current press. It keeps its view and result alive, in case the press is given up. */
typedef struct {
    View *view;
    Result *result;
    Query query;
    Spot spot;
    const ViewType *main_type;
    Pointed pointed;
    PaneKind pane;
    int source_scroll;
    uint32_t time_cursor, time_mark;
    size_t undo_count;
    Spots history;
} Standing;

struct App {
    Profile *profile;
    const Options *options;
    const Config *config;
    Result *result; /* holds the query */
    VEC(Setting) undo;

    Spot spot;
    Spots history;
    const ViewType *main_type; /* the latest view that is no aside */
    View *view;
    Pointed pointed;

    bool shows_full_names, shows_percent_of_parent, shows_source_pane;
    Map folds; /* see views/tree_rows.h */
    uint32_t time_cursor, time_mark;

    int width, height; /* as last drawn */
    PaneKind pane;
    int source_scroll;
    List path_list;

    Prompt prompt;
    Pattern *search;
    Buffer message; /* shown until the next press */
    bool is_done;

    bool (*user_gives_up)(void); /* asked during long work; may be NULL */
    Standing before;
};

/* NULL if the options' query makes no sense for this profile. */
App *app_new(Profile *profile, const Options *options, const Config *config, Error *error);
void app_free(App *app);
void app_press(App *app, Press press);

/* For the views and the commands. */

static inline const Query *app_query(const App *app)
{
    return &app->result->query;
}

/* Makes it the query, in a way that can be undone. If it makes no sense, says why and returns false. */
bool app_set_query(App *app, const Query *query);
void app_undo(App *app);

/* A copy that lives as long as any query. */
const char *app_keep(App *app, const char *text);
void app_say(App *app, const char *format, ...) PRINTF_LIKE(2);

void app_select(App *app, Selection selection);
void app_point_at_frame(App *app, uint32_t frame);

/* These open a view anew, so the caller's own state is gone when they return. */
void app_go(App *app, Spot spot);
void app_go_back(App *app);
void app_reopen_view(App *app);

void app_remember_spot(App *app);
void app_cursor_moved(App *app);
