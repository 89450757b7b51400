/* What the views of time share: the time in sight, a cursor and a marked range in it, and their keys. */
#pragma once

#include "model/query/time/slices.h"
#include "ui/tui/view.h"

enum { REMEMBERED_ZOOMS = 6 };

/* A part of a view's state. Its times are those of the profile, so they outlast a resize and a stream's next screen. */
typedef struct {
    uint64_t cursor, mark; /* 0 if there is none */
    Range zoom;            /* empty for what the view shows at first */
    Range earlier_zooms[REMEMBERED_ZOOMS];
    uint8_t earlier_count;
    bool was_opened;
} TimePlace;

typedef struct TimeAxis {
    View *view;
    TimePlace *place;
    Range whole;            /* as far as it zooms out */
    uint64_t resting;       /* where the cursor is until it is moved; 0 if it is out of sight until then */
    uint32_t columns;       /* that there is room for */
    uint32_t rows;          /* of a heat map; otherwise 0 */
    uint64_t shortest_cell; /* of a heat map until it is zoomed, as far as a column of a second allows */

    Range shown;
    Slices slices; /* column by column */
} TimeAxis;

/* Coming from another view of time, it starts at that one's place. */
void time_axis_open(TimeAxis *axis, View *view, TimePlace *place);
/* Sets what is shown, and its slices. */
void time_axis_fit(TimeAxis *axis, int columns, int rows);

static inline uint64_t time_axis_cursor(const TimeAxis *axis)
{
    return axis->place->cursor ? axis->place->cursor : axis->resting;
}

/* NONE if there is no cursor. */
uint32_t time_axis_cursor_slice(const TimeAxis *axis);
/* The time of the cursor's slice. */
Range time_axis_at_cursor(const TimeAxis *axis);
/* Whether it is marked, or else passes --time. */
bool time_axis_is_chosen(const TimeAxis *axis, uint32_t slice);

/* What is shown follows the cursor. */
void time_axis_move_to(TimeAxis *axis, uint64_t time);
void time_axis_move(TimeAxis *axis, int64_t slices);
void time_axis_zoom_to(TimeAxis *axis, Range time);

/* Sets --time to the marked range, and shows that view. As with app_show, the axis is gone if this returns true. */
bool time_axis_choose(TimeAxis *axis, const ViewType *type);

/* These return false for other actions. The first moves and zooms. The second marks, and may replace the view. */
bool time_axis_act(TimeAxis *axis, Action action);
bool time_axis_mark_act(TimeAxis *axis, Action action);
