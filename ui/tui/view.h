/* A view is a table of operations over a list of rows. Scrolling, finding and the panes are shared.
 * It is opened anew after every change of query, and finds its place again from the App. */
#pragma once

#include "model/query/selection.h"
#include "ui/tui/canvas.h"
#include "ui/tui/list.h"

typedef struct App App;
typedef struct ViewType ViewType;

/* The first member of each view's own state. */
typedef struct {
    const ViewType *type;
    App *app;
    List list;
} View;

typedef struct {
    Action action;
    const char *text;
} Hint;

enum { MOST_HINTS = 10, HOT_PERCENT = 5 };

typedef enum { PANES_NONE, PANES_SOURCE, PANES_STACK } PaneChoice;

struct ViewType {
    Action key;  /* that shows it */
    size_t size; /* of its state */
    PaneChoice panes;
    bool is_aside;          /* leaving it returns to the view before, not to the tree */
    bool outlasts_filters;  /* it has rows even when no sample passes */
    Hint hints[MOST_HINTS]; /* for the bottom line, the most useful first */

    void (*open)(View *view);
    void (*close)(View *view);

    /* Either draws the whole area, or is NULL and leaves it to the next two. */
    void (*draw)(View *view, Canvas *canvas, Area area);
    void (*draw_heading)(View *view, Pen *pen);
    void (*draw_row)(View *view, size_t row, Pen *pen);

    /* The rest may be NULL. */
    bool (*act)(View *view, Action action);                   /* false leaves the action to the App */
    void (*moved)(View *view);                                /* tells the App what the cursor is on */
    Occurrences (*steps)(View *view);                         /* what the cursor's row stands for */
    bool (*find)(View *view, Pattern *pattern, bool forward); /* if NULL, the text of the rows is searched */
};

extern const ViewType tree_view, neighbours_view, flame_view, threads_view, dsos_view, samples_view, source_view,
    assembly_view, info_view, help_view;

/* NULL if the action shows no view. */
const ViewType *view_type_for(Action action);

void view_draw(View *view, Canvas *canvas, Area area);
bool view_find(View *view, Pattern *pattern, bool forward);

/* The style for the part of a row that shows where the cursor is. */
Style view_row_style(const View *view, size_t row, Style usual);
Style frame_style(const Profile *profile, uint32_t frame, bool is_inlined);

/* Shares of the whole, six columns each; blank for an empty cost. In a diff, before and after. */
void draw_share(Pen *pen, const Cost *cost, const Cost *whole);
void draw_self_and_total(Pen *pen, const Result *result, const Cost *self, const Cost *total);
void draw_self_and_total_headings(Pen *pen, const Result *result);

/* Of the column that says where a row is, in a row of that width. */
static inline int where_column_width(int width)
{
    return width < 56 ? 0 : MIN(width / 3 - 1, 30);
}

/* Ends a heading row with its text, underlined to the edge. */
void draw_title(Pen *pen, const char *text);
