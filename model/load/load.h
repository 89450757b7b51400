/* Loads an input of any format. */
#pragma once

#include "base/opened_input.h"
#include "base/search_options.h"
#include "model/code/binaries.h"
#include "model/load/code/shared_binaries.h"
#include "model/profile/profile.h"

typedef struct LoadOptions {
    SearchOptions search; /* must outlive the binaries */
    size_t workers;
    bool stitch;
    Needs needs;
    const char *event;            /* that will be shown, or NULL; the values of folded text are taken to be of it */
    const char *span_event;       /* whose samples are the spans, or NULL */
    const OpenedInput *opened;    /* if set, it is read, and the path only names it */
    const Warnings *notes;        /* come first among the warnings; may be NULL */
    SharedBinaries *shared;       /* NULL if no other input is loaded; it must outlive the binaries */
    struct EarlierSlices *slices; /* set while several inputs are added up */
} LoadOptions;

/* Recordings or archives that were joined into one file are added up.
 * NULL if the input cannot be used. Cancelling through the progress gives a partial profile. `binaries` is zeroed, or
 * NULL if no machine code will be read. */
const Profile *profile_load(const char *path, const LoadOptions *options, Binaries *binaries, Error *error);
