/* All the views. */
#pragma once

#include "ui/tui/view.h"

extern const ViewType tree_view, neighbours_view, flame_view, threads_view, dsos_view, samples_view, spans_view,
    chart_view, heatmap_view, source_view, assembly_view, info_view, help_view, output_view;

/* NULL if the action shows no view. */
const ViewType *view_type_for(Action action);
/* The tree for NULL. */
const ViewType *view_type_named(const char *name);
