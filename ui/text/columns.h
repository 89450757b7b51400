/* Which columns stand beside a row, for reports and views alike. Only this module knows which series they show. */
#pragma once

#include "model/query/totals/lines.h"
#include "model/query/trees/tree.h"
#include "ui/text/diff_columns.h"

enum { ANY_ROOM = 1000 };

/* `room` is the width of the whole row. The less there is, the more is left out. */
Columns columns_of_tree(const Result *result, int room, int decimals);
Columns columns_of_neighbours(const Result *result, int room);
/* For lines, instructions and DSOs. `main` says which of Self and Total their main cost is. */
Columns columns_of_lines(const Result *result, CostPart main, int room);
/* One share. */
Columns columns_of_share(CostPart part, uint32_t series, const char *heading);
Columns columns_of_listing(const Result *result, bool shows_samples);

RowCosts row_costs_of_node(const Tree *tree, NodeId node, bool of_parent);
/* Blank for NULL. */
RowCosts row_costs_of_line(const Result *result, const LineCost *line);

/* A cost within a line of text, as "12.50%"; "10.00%>12.50%" in a diff; "12.50%/3.00%" for two events. */
void add_shares(const Result *result, const Cost *cost, const Cost *whole, int decimals, Buffer *text);
