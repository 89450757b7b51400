/* Lets other threads read a profile as it was at some moment, while its owner goes on adding to it.
 *
 * Such a snapshot shares the big tables with the draft, and sees only the rows that they had then. So the owner may
 * append for free. Before a table moves or an old row changes, the draft takes a copy, and the old memory stays until
 * no snapshot has it. */
#pragma once

#include "model/profile/builder.h"

typedef enum { TABLE_LOCATIONS, TABLE_FRAMES, TABLE_STACKS, TABLE_LAYOUTS, TABLE_RAW_DATA, TABLE_SAMPLES } SharedTable;

typedef struct SharedDraft SharedDraft;

/* Takes the draft over, whose owner from now on must tell of what it will do to those tables. */
SharedDraft *shared_draft_new(Profile *draft);
/* Gives the draft up. Snapshots may outlive it. */
void shared_draft_free(SharedDraft *shared);

/* Before at most so many rows are added. */
void shared_draft_make_room(SharedDraft *shared, SharedTable table, size_t rows);
/* Before rows are changed that a snapshot may have. */
void shared_draft_take_copy(SharedDraft *shared, SharedTable table);

/* A finished profile with the samples from `first_row` on, which are in time order. `counts` says how many each event
 * has, or is NULL if their weights may be damaged. It takes the draft's threads, warnings, waits and derived samples.
 */
const Profile *shared_draft_snapshot(SharedDraft *shared, size_t first_row, const WordVec *counts);
/* On any thread. */
void shared_draft_free_snapshot(const Profile *snapshot);
