/* The call chains under one function of a report, in the layouts of perf report. */
#pragma once

#include "model/query/trees/tree.h"
#include "ui/options.h"
#include "ui/output_parts.h"

void chains_print(Tree *tree, const Options *options, OutputPart *output);

/* A node's full name with its marks, made safe to print. */
void add_chain_name(Tree *tree, NodeId node, const Options *options, Buffer *text);
