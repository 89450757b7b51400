/* The columns of numbers beside a row, for reports and views alike. Only this module knows which series they show. */
#pragma once

#include "model/query/tree.h"

typedef enum {
    COLUMN_SHARE,
    COLUMN_SUM,
    COLUMN_SAMPLES,
    COLUMN_SHARE_CHANGE,
    COLUMN_SUM_CHANGE,
    COLUMN_NOISE
} ColumnKind;
/* A row's main cost is its Self or its Total, whichever it is ranked by. */
typedef enum { OF_SELF, OF_TOTAL, OF_MAIN, ROW_COSTS } CostPart;

typedef struct {
    ColumnKind kind;
    CostPart part;
    uint32_t series;
    int width;
    const char *heading;
} Column;

enum { MOST_COLUMNS = 2 * MOST_SERIES };

typedef struct {
    Column items[MOST_COLUMNS];
    size_t count;
    int decimals;
    bool is_listing; /* as perf report lays it out: whole numbers and percent signs */
} Columns;

typedef struct {
    const Cost *parts[ROW_COSTS]; /* NULL leaves the cells blank */
    const Cost *whole;
} RowCosts;

/* For a tree. If narrow, only what matters most. */
Columns columns_of_tree(const Result *result, bool is_narrow, int decimals);
/* For lines, instructions and DSOs: Self and Total, or in a diff the Total of each run. */
Columns columns_of_lines(const Result *result);
/* One share. */
Columns columns_of_share(CostPart part, uint32_t series, const char *heading);
Columns columns_of_listing(const Result *result, bool shows_samples);

RowCosts row_costs_of_node(const Tree *tree, NodeId node, bool of_parent);

/* Each cell has its spacing, so these are equally wide. */
void add_column_headings(const Columns *columns, Buffer *text);
void add_cell(const Columns *columns, const Column *column, const RowCosts *costs, Buffer *text);
void add_cells(const Columns *columns, const RowCosts *costs, Buffer *text);

/* A cost within a line of text, as "12.50%", or "10.00%>12.50%" in a diff. */
void add_shares(const Result *result, const Cost *cost, const Cost *whole, int decimals, Buffer *text);

typedef enum { TREND_NONE, TREND_NOISE, TREND_WORSE, TREND_BETTER } Trend;
/* TREND_NONE outside a diff. */
Trend cost_trend(const Result *result, const Cost *cost);

const char *self_heading(const Query *query, const char *plain);
const char *total_heading(const Query *query, const char *plain);
/* Four digits and a unit letter at most, as in 12.3M. */
void add_rounded(double value, bool with_sign, Buffer *text);
