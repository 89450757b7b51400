/* How `record --spans` names its probes, so that a recording tells by itself what its spans are. The group of each
 * starts with SPAN_PROBE_GROUP, and its own name with SPAN_PROBE_START or SPAN_PROBE_END: cgbrowse_812:start and
 * cgbrowse_812:end__return. There may be several of each, as for a function that has several addresses. */
#pragma once

#include "base/text.h"

#define SPAN_PROBE_GROUP "cgbrowse_"
#define SPAN_PROBE_START "start"
#define SPAN_PROBE_END "end"
#define SPAN_EVENT_TERMS "/call-graph=no/"

/* `edge` is SPAN_PROBE_START or SPAN_PROBE_END. */
static inline bool event_is_span_probe(const char *event, const char *edge)
{
    const char *colon = strchr(event, ':');
    return starts_with(event, SPAN_PROBE_GROUP) && colon && starts_with(colon + 1, edge);
}
