#include "readers/jfr/thread_dumps.h"

#include "base/text.h"

typedef struct {
    const JfrMethods *methods;
    Map by_line; /* from a name without parameters and a line, to a method or to SEVERAL */
    int32_t pid;
    Sample sample; /* of the thread that is being read, which is NONE between threads */
    IndexVec locations;
} DumpReader;

/* A dump omits parameters. They are known where another event has seen the same line. */
static void index_lines(DumpReader *reader, const JfrStacks *stacks)
{
    Interner *strings = &reader->methods->tables->draft->strings;
    vec_foreach (chain, &stacks->chains) {
        const char *name = reader->methods->items[chain->method].name;
        AUTO_FREE char *bare = xstrndup(name, strcspn(name, "("));
        const uintptr_t key = (uintptr_t)intern_name(strings, bare);
        const uint32_t known = map_intern(&reader->by_line, key, chain->line, chain->method);
        if (known != SEVERAL && reader->methods->items[known].name != name)
            map_set(&reader->by_line, key, chain->line, SEVERAL);
    }
}

/* As in "java.lang.Thread.run(java.base@17/Thread.java:840)". */
static void add_frame(DumpReader *reader, char *text)
{
    char *place = strchr(text, '('), *dot = place ? memrchr(text, '.', (size_t)(place - text)) : NULL;
    if (!dot)
        return;
    const char *colon = strrchr(place, ':');
    const uint32_t line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) & INT32_MAX : 0;
    *dot = *place = '\0';
    NamedTables *tables = reader->methods->tables;
    JfrMethod method = jfr_java_method(tables, text, dot + 1, "");
    const uint32_t known = map_get(&reader->by_line, (uintptr_t)method.name, line);
    if (known < SEVERAL)
        method = reader->methods->items[known];
    const NamedFrame frame = {method.name, .file = line ? method.file : NULL, .line = line};
    vec_push(&reader->locations, named_location(tables, method.dso, 0, &frame, 1));
}

static void end_thread(DumpReader *reader)
{
    NamedTables *tables = reader->methods->tables;
    if (reader->locations.count) {
        reader->sample.stack = named_stack(tables, reader->locations.items, reader->locations.count, END_RECORDED);
        builder_add_sample(tables->draft, reader->sample);
    }
    reader->locations.count = 0;
    reader->sample.thread = NONE;
}

/* As in `"main" #1 prio=5 nid=0x3de2 runnable`. The report of a deadlock lists its threads again, without ids. */
static void start_thread(DumpReader *reader, char *line)
{
    char *name_end = strrchr(line, '"');
    const char *id = strstr(name_end, " nid=");
    if (!id)
        return;
    *name_end = '\0';
    const int32_t tid = (int32_t)(strtoul(id + strlen(" nid="), NULL, 0) & INT32_MAX);
    reader->sample.thread = named_thread(reader->methods->tables, reader->pid, tid, name_end > line ? line + 1 : NULL);
}

void thread_dumps_add_samples(const ThreadDumps *dumps, const JfrStacks *stacks, int32_t pid)
{
    DumpReader reader = {&stacks->methods, .pid = pid};
    if (dumps->count)
        index_lines(&reader, stacks);
    vec_foreach (dump, dumps) {
        reader.sample = dump->sample;
        reader.sample.thread = NONE;
        for (char *rest = dump->text, *line; (line = text_next_line(&rest));) {
            if (*line != '\t' && *line != ' ')
                end_thread(&reader);
            if (*line == '"')
                start_thread(&reader, line);
            else if (reader.sample.thread != NONE && starts_with(line, "\tat "))
                add_frame(&reader, line + strlen("\tat "));
        }
        end_thread(&reader);
    }
    map_free(&reader.by_line);
    vec_free(&reader.locations);
}

void thread_dumps_free(ThreadDumps *dumps)
{
    vec_foreach (dump, dumps)
        free(dump->text);
    vec_free(dumps);
}
