/* How time divides into running, blocked and preempted, in words that need no colour. */
#pragma once

#include "ui/text/cells.h"

enum { STATE_COLUMN_WIDTH = 11, FULL_STATE_COLUMN_WIDTH = 13 };

/* A mixed row has the share of its greatest state: "62% preempt", and in full "62% preempted". */
CellWriter write_state, write_full_state;

/* In brief, the small shares are left out. */
typedef enum { SPLIT_IN_FULL, SPLIT_IN_BRIEF, SPLIT_TO_GREATEST, SPLIT_WORDINGS } SplitWording;
/* As in "91% blocked, 9% preempted". Nothing if the series have no states. */
void add_state_split(const SeriesList *series, const Cost *cost, SplitWording wording, Buffer *text);

const char *state_word(State state);
