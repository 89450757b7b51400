/* Files from the servers in $DEBUGINFOD_URLS. Without that variable nothing here touches the network. */
#pragma once

#include "symbols/downloads.h"

/* The path of the downloaded file, or NULL. `source` is the path in the debug information, for FETCH_SOURCE.
 * A server that times out is noted as a mishap, and never asked again. With the options' `downloads` it does not wait,
 * so a file is NULL until it has come. */
char *debuginfod_fetch(const SearchOptions *options, FetchKind kind, const BuildId *id, const char *source);
