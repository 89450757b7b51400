#include "model/names/label_detail.h"

enum { LONGEST_DSO_NAME = 24 };

static const char *after_last_slash(Slice path)
{
    const char *slash = memrchr(path.start, '/', slice_length(path));
    return slash ? slash + 1 : path.start;
}

static void add_place(const char *place, const LabelDetail *detail, Buffer *text)
{
    Slice file = slice_of(place), shown = file;
    uint32_t number;
    if (slice_take_last_number(&file, ':', &number)) {
        const char *line_end = file.end;
        if (slice_take_last_number(&file, ':', &number) && !detail->has_column)
            shown.end = line_end;
    }
    shown.start = after_last_slash(file);
    bool is_common = slice_starts_with(shown, "__init__.py") || slice_starts_with(shown, "index.js");
    if (slice_starts_with(file, "node:"))
        shown.start = file.start;
    for (int more = detail->has_directory + is_common; more && shown.start > file.start; more--)
        shown.start = after_last_slash((Slice){file.start, shown.start - 1});
    buffer_add_slice(text, shown);
}

static void start_note(Buffer *text, size_t name_length, const char *words)
{
    buffer_add(text, text->count == name_length ? " (" : ", ");
    buffer_add(text, words);
}

bool label_spell(const LabelRequest *function, const NameParts *name, const LabelDetail *detail, size_t longest,
                 Buffer *text)
{
    text->count = 0;
    bool is_brief = name_spell(name, detail->style, text);
    size_t name_length = text->count;
    if (detail->has_role && name->role)
        start_note(text, name_length, name->role->note);
    if (detail->has_impl && slice_length(name->impl)) {
        start_note(text, name_length, "");
        is_brief &= brief_type(name->impl, (TypeNameLimits){.depth = 1}, text);
    } else if (detail->has_trait && slice_length(name->trait)) {
        start_note(text, name_length, "as ");
        is_brief &= brief_type(name->trait, (TypeNameLimits){0}, text);
    }
    for (size_t i = 0; i < detail->difference_count; i++) {
        start_note(text, name_length, i ? "" : "with ");
        is_brief &= brief_type(detail->differences[i].type, detail->differences[i].brevity, text);
    }
    is_brief &= text->count <= longest;
    if (detail->has_dso) {
        Slice dso = slice_of(function->dso);
        if (slice_length(dso) > LONGEST_DSO_NAME) /* without the platform tag of a Python module */
            dso.end = slice_find_any(dso, ".");
        start_note(text, name_length, "");
        buffer_add_slice(text, dso);
    }
    if (detail->has_place && function->static_in) {
        start_note(text, name_length, "");
        add_place(function->static_in, detail, text);
    }
    buffer_add(text, text->count > name_length ? ")" : "");
    return is_brief;
}
