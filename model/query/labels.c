#include "model/query/labels.h"

#include "model/names/labels.h"

static const char **make_labels(Profile *profile, bool no_inline)
{
    const char **labels = xcalloc(profile->functions.count, sizeof(char *));
    AUTO_FREE LabelRequest *requests = xcalloc(profile->functions.count, sizeof *requests);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        const Function *function = frame_function(profile, frame);
        const Dso *dso = &profile->dsos.items[function->dso];
        if (no_inline == (frame == location_plain_frame(frame_location(profile, frame))))
            requests[frame_at(profile, frame)->function] = (LabelRequest){
                function->name, dso->name, function->static_in, function->is_named, dso->kind == DSO_JIT};
    }
    labels_make(requests, profile->functions.count, &profile->strings, labels, NULL);
    return labels;
}

const char *function_label(Profile *profile, uint32_t function, bool no_inline)
{
    if (!profile->labels[no_inline])
        profile->labels[no_inline] = make_labels(profile, no_inline);
    return profile->labels[no_inline][function];
}
