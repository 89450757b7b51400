/* A source file as rows with their cost. The source view and `annotate` share it. */
#pragma once

#include "model/query/totals/lines.h"

typedef struct {
    uint32_t number; /* of the file's line that it is, or lies below */
    uint32_t cost;   /* among the costs' lines; NONE if it has none */
    uint32_t
        depth; /* 0 for the file's own lines. Below them are inlined code, and cost that is no line's of this text */
} SourceRow;

/* A costly line that only another build's version of the file has. */
typedef struct {
    uint32_t below, cost; /* both among the costs' lines */
} OtherLine;

typedef struct {
    const Result *result;
    uint32_t source;
    LineCosts costs;
    VEC(LineCosts) of_other_builds; /* which the lines in `costs` after the file's own refer to */
    VEC(OtherLine) other_lines;
    bool *is_open; /* for each of the costs' lines */
    VEC(SourceRow) rows;
} SourceRows;

/* With every line closed. */
void source_rows_init(SourceRows *rows, const Result *result, uint32_t source);
/* Makes the rows anew, after a line was opened or closed. */
void source_rows_list(SourceRows *rows);
void source_rows_free(SourceRows *rows);

/* NULL if it has none. */
static inline const LineCost *source_row_cost(const SourceRows *rows, const SourceRow *row)
{
    return row->cost == NONE ? NULL : &rows->costs.lines.items[row->cost];
}

SourceLine source_row_line(const SourceRows *rows, const SourceRow *row);
/* The row of that line of the file, or of the nearest before it. */
size_t source_row_of_line(const SourceRows *rows, uint32_t number);

/* What a row reads, part by part. Nothing here is yet made safe for a terminal. */
typedef struct {
    Buffer number, margin;  /* the margin indents, and says whether the row is open */
    Buffer function, where; /* for inlined code, and where the text is missing */
    const char *text;
} SourceRowText;

void source_row_text(const SourceRows *rows, const SourceRow *row, bool is_full, SourceRowText *parts);
void source_row_text_free(SourceRowText *parts);

/* A frame of the same function in the version of its file that is shown first, or else the frame itself. */
uint32_t frame_in_first_version(const Result *result, uint32_t frame);

/* Why the file's text is missing or in doubt; nothing if it is neither. */
void add_source_warning(const SourceEntry *entry, Buffer *text);
void add_missing_source(const SourceEntry *entry, Buffer *text);
void add_private_source(const char *path, Buffer *text);
/* Why a frame has no line. */
const char *why_no_line(const Profile *profile, uint32_t frame);
