/* How keys, lines and events are put into words, the same in the browser and in print. Nothing here is yet made safe
 * for a terminal. */
#pragma once

#include "model/query/keys.h"
#include "model/query/trees/tree.h"

/* The name, and the line or address if rows are grouped by those. */
void add_key_title(const Result *result, Key key, bool is_full, Buffer *text);

/* file:line, else the DSO's name. */
void add_where(const Profile *profile, uint32_t frame, Buffer *text);

/* The same for a row: its heaviest line, or its address when grouped by address. */
void add_node_where(Tree *tree, NodeId node, Buffer *text);
/* For --srcline: the heaviest line of the cost that the row divides, which may be its Self. */
void add_node_srcline(Tree *tree, NodeId node, Buffer *text);
void add_frame_where(const Result *result, uint32_t frame, Buffer *text);

/* "~" for an inlined frame, "^" for one that left by a tail call, "?" for a stitched one. */
void add_frame_marks(FrameMarks marks, Buffer *text);
void add_marks_in_words(FrameMarks marks, Buffer *text);

/* Whether it has samples that the result does not show. */
bool is_other_event(const Result *result, const Event *event);
/* All such, as in "a (12), b (3)". */
void add_other_events(const Result *result, Buffer *text);

/* Why a view has no row. This one is safe to print. */
void add_emptiness(const Result *result, Buffer *text);
