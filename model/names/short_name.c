#include "model/names/short_name.h"

#include "model/names/name_style.h"

void short_name(const char *name, unsigned flags, Buffer *text)
{
    NameParts parts = name_parts(slice_of(name));
    NameStyle style = {.named_parts = flags & KEEP_SCOPES ? ALL_PARTS : USUAL_NAMED_PARTS,
                       .arguments = flags & KEEP_TEMPLATES ? LIST_WHOLE : LIST_NONE,
                       .parameters = flags & KEEP_PARAMETERS ? LIST_WHOLE : LIST_NONE};
    name_spell(&parts, style, text);
    vec_free(&parts.parts);
}
