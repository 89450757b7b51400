#include "readers/jfr/methods.h"

#include "base/text.h"
#include "model/names/java_name.h"

/* JFR names no files, so this is where Java's rules put the outermost class. Whatever the class is called, the path is
 * relative and has no dot but its suffix's. NULL for a class that was generated. */
static const char *source_path(Interner *strings, const char *class)
{
    AUTO_BUFFER path = {0};
    for (const char *at = class; *at && *at != '$'; at++)
        vec_push(&path, *at == '.' ? '/' : *at);
    if (!path.count || *path.items == '/' || vec_last(&path) == '/' || strstr(class, "$$Lambda"))
        return NULL;
    buffer_add(&path, ".java");
    return intern_name(strings, buffer_string(&path));
}

JfrMethod jfr_java_method(NamedTables *tables, const char *class, const char *name, const char *descriptor)
{
    Interner *strings = &tables->draft->strings;
    const uint32_t dso = named_dso(tables, "[java]", DSO_JIT);
    if (!*class)
        return (JfrMethod){intern_name(strings, name), NULL, dso};
    AUTO_BUFFER full = {0};
    java_class_name(slice_of(class), &full);
    buffer_printf(&full, ".%s", name);
    java_parameters(slice_of(descriptor), &full);
    return (JfrMethod){intern_name(strings, buffer_string(&full)), source_path(strings, class), dso};
}

/* async-profiler writes a native function as a method whose class is its library, with a descriptor that cannot be. */
static JfrMethod describe(NamedTables *tables, const char *class, bool is_kernel)
{
    Interner *strings = &tables->draft->strings;
    const char *name = strchr(class, '\0') + 1, *descriptor = strchr(name, '\0') + 1;
    const char *plain = intern_name(strings, *name ? name : "[unknown]");
    if (is_kernel || text_equal(descriptor, "(Lk;)L;"))
        return (JfrMethod){plain, NULL, named_dso(tables, NULL, DSO_KERNEL)};
    if (*class && text_equal(descriptor, "()L;"))
        return (JfrMethod){plain, NULL, named_dso(tables, class, DSO_FILE)};
    return jfr_java_method(tables, class, plain, descriptor);
}

uint32_t jfr_method(JfrMethods *methods, const JfrChunk *chunk, JfrValue method, bool is_kernel)
{
    if (method.constant && method.constant->id < methods->count)
        return method.constant->id;
    const JfrValue parts[] = {jfr_member(chunk, jfr_member(chunk, method, "type"), "name"),
                              jfr_member(chunk, method, "name"), jfr_member(chunk, method, "descriptor")};
    Buffer *text = &methods->text;
    text->count = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        jfr_add_string(chunk, parts[i], text);
        vec_push(text, '\0');
    }
    vec_push(text, (char)is_kernel);
    const uint32_t id = intern(&methods->recorded, text->items, text->count);
    if (id == methods->count)
        vec_push(methods, describe(methods->tables, text->items, is_kernel));
    if (method.constant)
        method.constant->id = id;
    return id;
}

void jfr_methods_free(JfrMethods *methods)
{
    vec_free(methods);
    interner_free(&methods->recorded);
    vec_free(&methods->text);
}
