#include "ui/tui/views/views.h"

#include "base/text.h"

static const ViewType *const view_types[] = {&tree_view,     &neighbours_view, &flame_view, &threads_view, &dsos_view,
                                             &samples_view,  &spans_view,      &chart_view, &heatmap_view, &source_view,
                                             &assembly_view, &info_view,       &help_view,  &output_view};

const ViewType *view_type_for(Action action)
{
    for (size_t i = 0; i < ARRAY_LENGTH(view_types); i++)
        if (view_types[i]->key == action)
            return view_types[i];
    return NULL;
}

const ViewType *view_type_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(view_types); i++)
        if (text_equal(view_types[i]->name, name))
            return view_types[i];
    return &tree_view;
}
