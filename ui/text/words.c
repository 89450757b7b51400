#include "ui/text/words.h"

#include "base/file.h"
#include "model/query/labels.h"
#include "ui/options.h"

#include <inttypes.h>

const char *frame_name(const Result *result, uint32_t frame, bool is_full)
{
    Profile *profile = result->profile;
    bool is_plain = frame == location_plain_frame(frame_location(profile, frame));
    return is_full ? frame_function(profile, frame)->name
                   : function_label(profile, frame_at(profile, frame)->function, is_plain);
}

const char *key_label(const Result *result, Key key, bool is_full)
{
    if (key_is_marker(key))
        return key == KEY_CUT ? "[cut]" : "[max-stack]";
    return frame_name(result, result->entries[key].frame, is_full);
}

void add_where(const Profile *profile, uint32_t frame, Buffer *text)
{
    const char *file = frame_file(profile, frame);
    if (file)
        buffer_printf(text, "%s:%" PRIu32, path_base(file), frame_at(profile, frame)->line);
    else
        buffer_add(text, frame_dso(profile, frame)->name);
}

void add_key_title(const Result *result, Key key, bool is_full, Buffer *text)
{
    buffer_add(text, key_label(result, key, is_full));
    if (key_is_marker(key))
        return;
    uint32_t frame = result->entries[key].frame;
    if (result->query.group_by == GROUP_ADDRESS) {
        buffer_printf(text, " 0x%" PRIx64, frame_location(result->profile, frame)->address);
    } else if (result->query.group_by == GROUP_LINE && frame_file(result->profile, frame)) {
        buffer_add(text, " ");
        add_where(result->profile, frame, text);
    }
}

void add_node_where(Tree *tree, NodeId id, Buffer *text)
{
    const Result *result = tree->result;
    Key key = tree_node(tree, id)->key;
    if (key_is_marker(key))
        return;
    uint32_t frame = occurrence_frame(result, tree_witness(tree, id));
    if (result->query.group_by == GROUP_ADDRESS)
        buffer_printf(text, "%" PRIx64 " ", frame_location(result->profile, frame)->address);
    add_where(result->profile, frame, text);
}

void add_frame_marks(bool is_inlined, bool is_inferred, Buffer *text)
{
    buffer_add(text, is_inferred ? "?" : "");
    buffer_add(text, is_inlined ? "~" : "");
}

const char *self_heading(const Query *query, const char *plain)
{
    return query_hides_frames(query) ? "Self*" : plain;
}

const char *total_heading(const Query *query, const char *plain)
{
    return query->max_stack ? "Tot>=" : plain;
}

void add_rounded(double value, bool with_sign, Buffer *text)
{
    const char *unit = " kMGTPE";
    for (; fabs(value) >= 999.5 && unit[1]; unit++)
        value /= 1000;
    int decimals = *unit == ' ' || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    buffer_printf(text, with_sign && value != 0 ? "%+.*f%.*s" : "%.*f%.*s", decimals, value, *unit != ' ', unit);
}

static void add_setting(Buffer *text, const char *name, const char *value)
{
    if (value)
        buffer_printf(text, " | %s%s%s", name, *name && *value ? " " : "", value);
}

static void add_filters(const Query *query, Buffer *text)
{
    if (query->dso)
        buffer_printf(text, " | dso /%s/", query->dso);
    add_setting(text, "dsos", query->dsos);
    if (query->dso || query->dsos)
        buffer_printf(text, " %s", dso_mode_names[query->dso_mode]);
    add_setting(text, "no kernel", query->no_kernel ? "" : NULL);
    add_setting(text, "symbol", query->symbol);
    for (size_t i = 0; i < query->focus.count; i++)
        add_setting(text, "focus", query->focus.items[i]);
    for (size_t i = 0; i < query->drop.count; i++)
        add_setting(text, "drop", query->drop.items[i]);
    add_setting(text, "comm", query->comm);
    add_setting(text, "pid", query->pid);
    add_setting(text, "tid", query->tid);
    add_setting(text, "cpu", query->cpu);
    add_setting(text, "time", query->time);
}

void add_settings(const Query *query, bool is_brief, Buffer *text)
{
    buffer_printf(text, "%s%s", order_names[query->order], is_brief ? "" : " order");
    if (query->max_stack)
        buffer_printf(text, " | max-stack %" PRIu32, query->max_stack);
    else
        add_setting(text, "max-stack", is_brief ? NULL : "all");
    add_setting(text, "inline", query->no_inline ? "off" : is_brief ? NULL : "on");
    add_filters(query, text);
    add_setting(text, "by", query->group_by ? group_names[query->group_by] : NULL);
    add_setting(text, "recursion folded", query->fold_recursion ? "" : NULL);
    add_setting(text, "sort", query->sort ? sort_names[query->sort] : NULL);
    if (query->depth)
        buffer_printf(text, " | depth %" PRIu32, query->depth);
    if (query->percent_limit > 0)
        buffer_printf(text, " | limit %g%%", query->percent_limit);
    add_setting(text, "% of", query->is_relative ? "filtered" : is_brief ? NULL : "all");
}
