/* `cgbrowse report --json`, and the parts of it that other JSON output shares. */
#pragma once

#include "model/query/trees/tree.h"
#include "ui/output.h"

void report_print_json(const Result *result, Output *output);

/* These append members of an object, with no comma before the first or after the last. */

/* event and unit. */
void json_add_event(const Result *result, uint32_t series, Buffer *text);
/* name, dso, file, line and inlined, for a row that is no marker; and address if rows are addresses. */
void json_add_function(Tree *tree, NodeId node, Buffer *text);
