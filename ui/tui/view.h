/* A view is a table of operations over a list of rows. Scrolling, searching and the panes are shared.
 *
 * It is opened anew after every change of query, from the selection and its own small state, and it replaces the old
 * one only if that was not cancelled. Its other operations work first and change it last. */
#pragma once

#include "model/names/pattern.h"
#include "model/query/counterparts.h"
#include "ui/text/cells.h"
#include "ui/tui/canvas.h"
#include "ui/tui/list.h"

typedef struct ViewType ViewType;

/* What the cursor is on, where that is more exact than the selection. Any may be NONE. */
typedef struct {
    uint32_t frame, dso, thread;
    SourceLine line;
    bool is_pool; /* the thread stands for all whose names differ from its own only in a number */
} CursorTarget;

typedef struct {
    Tree *tree;
    NodeId node; /* may be NONE */
} TreePlace;

typedef struct {
    Action action;
    const char *text;
} Hint;

/* The first member of each view's own struct. */
typedef struct {
    const ViewType *type;
    struct App *app;
    const Result *result;
    const Profile *profile; /* the result's */
    Selection selection;
    CursorTarget pointed;
    List list;
    Columns columns;            /* for the width that it was last drawn in */
    size_t context_rows;        /* that should be in sight above the cursor when it opens */
    Hint first_hint;            /* comes before those of its type */
    struct TimeAxis *time_axis; /* in a view of time */
} View;

enum { MOST_HINTS = 10, MOST_STATE = 160 };

typedef enum { PANES_NONE, PANES_SOURCE, PANES_SOURCE_AND_PATH, PANES_STACK } PaneChoice;

typedef struct {
    Pattern *pattern;
    bool forward;
    bool is_first; /* the pattern has just been typed */
} RowSearch;

struct ViewType {
    const char *name; /* for --view */
    Action key;       /* that shows it */
    size_t size, state_offset, state_size;
    PaneChoice panes;
    RunParts shows;         /* an input must have one of these, if any is given */
    bool is_aside;          /* leaving it returns to the view before, not to the tree */
    bool is_page;           /* an aside that is only read, and that Esc leaves too */
    bool outlasts_filters;  /* it has rows even when no sample passes */
    bool starts_at_roots;   /* it is in caller order unless the user has chosen one */
    Hint hints[MOST_HINTS]; /* for the bottom line, the most useful first */

    void (*open)(View *view);
    void (*close)(View *view);
    /* Either draws the whole area, or is NULL and leaves it to the next two. */
    void (*draw)(View *view, Canvas *canvas, Area area);
    void (*draw_heading)(View *view, Pen *pen);
    void (*draw_row)(View *view, size_t row, Pen *pen);
    /* The rest may be NULL. */
    Columns (*columns)(const View *view, int width);
    void (*fit)(View *view, int width, int height);    /* makes the rows for an area of that size */
    bool (*act)(View *view, Action action);            /* false leaves the action to others */
    void (*moved)(View *view);                         /* sets what the cursor is on */
    TreePlace (*place)(View *view);                    /* of the cursor */
    uint32_t (*subject)(const View *view);             /* a frame of the one function that it is about */
    bool (*details)(const View *view, Buffer *text);   /* of the cursor's row; false if no row has any */
    bool (*find)(View *view, const RowSearch *search); /* if NULL, the text of the rows is searched */
    /* When a stream has moved on: the first puts the state in the new profile's numbers, and the second has the view
     * that was opened from it take what else the user did in the old one. */
    void (*renumber)(void *state, const Counterparts *counterparts);
    void (*resume)(View *view, const View *old);
};

/* For a view's struct with a member `state`: what it needs to open again as it was. It is zeroed at first. */
#define VIEW_WITH_STATE(Type)                                                                                          \
    .size = sizeof(Type), .state_offset = offsetof(Type, state), .state_size = sizeof(((Type *)0)->state)

#define STATE_OF(Type) __typeof__(((Type *)0)->state)

/* What Backspace returns to. */
typedef struct {
    const ViewType *type;
    Selection selection;
    _Alignas(uint64_t) uint8_t state[MOST_STATE];
} Bookmark;

static inline bool view_is_empty(const View *view)
{
    return !view->list.count && !view->type->outlasts_filters;
}

Bookmark bookmark_of(const View *view);
void bookmark_set_state(Bookmark *bookmark, const void *state);

CursorTarget pointed_at_frame(const Profile *profile, uint32_t frame);
/* A selection that was lost to a cancel changes nothing. */
void view_select(View *view, Selection selection);
void view_cursor_moved(View *view);
/* For each path, whether the cursor's row stands for it, or else whether it has the cursor's function. In new memory.
 */
bool *view_cursor_paths(View *view);
/* The order that it is drawn in. */
Order view_order(const View *view);
