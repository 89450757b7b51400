/* Searches a tree for what its rows show: names, and Where. It opens only the levels that may lead to a match. */
#pragma once

#include "ui/tui/view.h"

/* NONE if there is no match, or if cancelled. A pattern that has just been typed goes to a name if any matches. */
NodeId node_search(Tree *tree, NodeId start, const RowSearch *search);
