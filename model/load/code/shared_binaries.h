/* What one input's load leaves to the next, so that each binary is read once and each address resolved once. */
#pragma once

typedef struct SharedBinaries SharedBinaries;

SharedBinaries *shared_binaries_new(void);
/* When all inputs are loaded, frees all but the files, which their Binaries point to. */
void shared_binaries_settle(SharedBinaries *shared);
void shared_binaries_free(SharedBinaries *shared);
