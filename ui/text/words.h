/* How keys, places and costs are put into words, the same in the browser and in print. Nothing here is yet made safe
 * for a terminal. */
#pragma once

#include "model/query/tree.h"

/* The function's name or short label, or a marker's. */
const char *key_label(const Result *result, Key key, bool is_full);
const char *frame_name(const Result *result, uint32_t frame, bool is_full);

/* The name, and the line or address if rows are grouped by those. */
void add_key_title(const Result *result, Key key, bool is_full, Buffer *text);

/* file:line, else the DSO's name. */
void add_where(const Profile *profile, uint32_t frame, Buffer *text);

/* The same for a row: its heaviest line, or its address when grouped by address. */
void add_node_where(Tree *tree, NodeId node, Buffer *text);

/* "~" for an inlined frame, "?" for a stitched one. */
void add_frame_marks(bool is_inlined, bool is_inferred, Buffer *text);

const char *self_heading(const Query *query, const char *plain);
const char *total_heading(const Query *query, const char *plain);

/* Four digits and a unit letter at most, as in 12.3M. */
void add_rounded(double value, bool with_sign, Buffer *text);

/* Every setting of the query, parted by " | ". If `is_brief`, those at their default are left out or cut short. */
void add_settings(const Query *query, bool is_brief, Buffer *text);
