#include "ui/text/words.h"

#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>

void add_where(const Profile *profile, uint32_t frame, Buffer *text)
{
    const char *file = frame_file(profile, frame);
    if (file)
        buffer_printf(text, frame_line(profile, frame).number ? "%s:%" PRIu32 : "%s", path_base(file),
                      frame_line(profile, frame).number);
    else if (!frame_dso(profile, frame)->is_made_up &&
             (!dso_is_placeholder(frame_dso(profile, frame)) || dso_is_kernel(frame_dso(profile, frame))))
        buffer_add(text, frame_dso(profile, frame)->name);
}

void add_key_title(const Result *result, Key key, bool is_full, Buffer *text)
{
    buffer_add(text, key_name(result, key, is_full));
    if (key_is_marker(key) || frame_is_made_up(result, result->entries[key].frame))
        return;
    uint32_t frame = result->entries[key].frame;
    if (result->query.group_by == GROUP_ADDRESS) {
        buffer_printf(text, " 0x%" PRIx64, frame_location(result->profile, frame)->address);
    } else if (result->query.group_by == GROUP_LINE && frame_file(result->profile, frame)) {
        buffer_printf(text, " %s", path_base(frame_file(result->profile, frame)));
        if (!frame_at(result->profile, frame)->line_is_from_name)
            buffer_printf(text, ":%" PRIu32, frame_line(result->profile, frame).number);
    }
}

void add_node_where(Tree *tree, NodeId id, Buffer *text)
{
    const uint32_t frame = key_is_marker(tree_node(tree, id)->key) ? NONE : tree_line_frame(tree, id);
    if (frame != NONE)
        add_frame_where(tree->result, frame, text);
}

void add_node_srcline(Tree *tree, NodeId id, Buffer *text)
{
    const Profile *profile = tree->result->profile;
    const uint32_t frame = key_is_marker(tree_node(tree, id)->key) ? NONE : tree_heaviest_line(tree, id).frame;
    if (frame != NONE && frame_file(profile, frame) && !frame_line(profile, frame).number)
        add_node_where(tree, id, text);
    else if (frame != NONE)
        add_frame_where(tree->result, frame, text);
}

void add_frame_where(const Result *result, uint32_t frame, Buffer *text)
{
    if (result->query.group_by == GROUP_ADDRESS && !frame_is_made_up(result, frame))
        buffer_printf(text, "%" PRIx64 " ", frame_location(result->profile, frame)->address);
    add_where(result->profile, frame, text);
}

void add_frame_marks(FrameMarks marks, Buffer *text)
{
    buffer_add(text, marks & MARK_INFERRED ? "?" : "");
    buffer_add(text, marks & MARK_TAIL_CALL ? "^" : "");
    buffer_add(text, marks & MARK_INLINED ? "~" : "");
}

void add_marks_in_words(FrameMarks marks, Buffer *text)
{
    buffer_add(text, marks & MARK_INLINED ? " (inlined)" : "");
    buffer_add(text, marks & MARK_TAIL_CALL ? " (tail call)" : "");
    buffer_add(text, marks & MARK_INFERRED ? " (inferred)" : "");
}

bool is_other_event(const Result *result, const Event *event)
{
    return event->sample_count &&
           event_choice_find(&result->filter.events, (uint32_t)(event - result->profile->events.items)) == NONE;
}

void add_other_events(const Result *result, Buffer *text)
{
    size_t listed = 0;
    vec_foreach (event, &result->profile->events) {
        if (!is_other_event(result, event))
            continue;
        buffer_printf(text, "%s%s", listed++ ? ", " : "", event->name);
        if (!profile_run_without(result->profile, RUN_COUNTS))
            buffer_printf(text, " (%" PRIu64 ")", event->sample_count);
    }
}

void add_emptiness(const Result *result, Buffer *text)
{
    AUTO_BUFFER reason = {0};
    if (result->paths.count && series_event_count(&result->series) > 1 && !result->passed->count &&
        result->query.percent_limit <= 0)
        buffer_printf(&reason, "this view has only the first event, %s, and no sample of it passes",
                      result_event(result)->name);
    else if (result->paths.count && !result->passed->count && result->query.percent_limit <= 0)
        buffer_add(&reason, "this view has only the new side, and no sample of that passes");
    else if (result->paths.count)
        buffer_printf(&reason, "no row reaches --percent-limit %g", result->query.percent_limit);
    else
        result_explain_emptiness(result, &reason);
    buffer_add(text, "Nothing to show: ");
    buffer_add_safe(text, buffer_string(&reason));
}
