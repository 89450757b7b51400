/* The samples that a stream keeps, over stacks of places. A zeroed Window is empty. */
#pragma once

#include "model/load/loader.h"

typedef struct {
    Samples samples; /* in time order */
    StackTree stacks;
    Interner layouts, threads, comms;
    RawDataTable raw_data;
    Arena raw_memory;
} Window;

/* Takes the loader's tables and threads, whose locations it renumbers. */
void window_add(Window *window, Loader *loader, const uint32_t *numbers);

/* Returns its number. Its locations are places. */

/* Fills the loader's tables and threads with copies, and sets the number of each place that they use to 0. The names of
 * the threads stay the window's. */
void window_copy(const Window *window, Loader *loader, uint32_t *numbers);
void window_free(Window *window);
