#include "model/load/perf/java_threads.h"

#include "base/sort.h"
#include "base/text.h"
#include "model/load/sum/merge_code.h"
#include "readers/jfr/thread_dumps.h"

/* The reader numbers virtual threads from here. */
enum { FIRST_VIRTUAL_TID = 1000000000 };

static JavaThread *thread_for(JavaThreads *all, int32_t pid, const Thread *thread, JavaProcess *process)
{
    const int32_t tid = thread->tid;
    if (tid >= FIRST_VIRTUAL_TID)
        return &process->virtual_threads;
    uint32_t index = map_intern(&all->by_tid, (uint32_t)tid, (uint32_t)pid, vec_next_index(&all->threads));
    if (index == all->threads.count)
        vec_push(&all->threads,
                 (JavaThread){.identity = {pid, tid, intern_string(&all->names, thread->comm), .run = 0}});
    return &all->threads.items[index];
}

static void add_events(JavaThreads *all, int32_t pid, const Profile *jfr, const uint32_t *stacks, uint64_t origin)
{
    uint32_t index = map_intern(&all->by_pid, (uint32_t)pid, 0, vec_next_index(&all->processes));
    if (index == all->processes.count)
        vec_push(&all->processes, (JavaProcess){.recorded = {UINT64_MAX, 0}, .first_dump = UINT64_MAX});
    JavaProcess *process = &all->processes.items[index];
    for (size_t row = 0; row < jfr->samples.count; row++) {
        const Sample sample = samples_get(&jfr->samples, row);
        const char *event = jfr->events.items[sample.event].name;
        const JavaEvent seen = {sample.time - origin, sample.time - origin, stacks[sample.stack]};
        JavaThread *thread = thread_for(all, pid, &jfr->threads.items[sample.thread], process);
        if (text_equal(event, JFR_THREAD_DUMP)) {
            vec_push(&thread->dumps, seen);
            process->first_dump = MIN(process->first_dump, seen.start);
        }
        JavaEvents *list = text_equal(event, "jdk.ExecutionSample")      ? &thread->in_java
                           : text_equal(event, "jdk.NativeMethodSample") ? &thread->in_native_method
                                                                         : NULL;
        if (!list || !dso_holds_generated_code(stack_dso(jfr, &jfr->stacks.items[sample.stack], 0)))
            continue;
        vec_push(list, seen);
        process->recorded = (Range){MIN(process->recorded.start, seen.start), MAX(process->recorded.end, seen.end)};
    }
    vec_foreach (wait, &jfr->waits) {
        JavaThread *thread = thread_for(all, pid, &jfr->threads.items[wait->thread], process);
        vec_push(&thread->waits, {wait->start - origin, wait->start - origin + wait->duration, stacks[wait->stack]});
    }
}

static void sort_events(JavaThread *thread)
{
    JavaEvents *lists[] = {&thread->in_java, &thread->in_native_method, &thread->waits, &thread->dumps};
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
        sort_by_leading_key(lists[i]->items, lists[i]->count, sizeof(JavaEvent));
}

JavaThreads java_threads_load(Profile *draft, const RuntimeFolder *folder, const LoadOptions *options)
{
    JavaThreads all = {.container_tids = runtime_folder_thread_ids(folder->path)};
    LoadOptions own = {options->search, options->workers,
                       .needs = NEEDS_LINES | NEEDS_SINGLE_SAMPLES | NEEDS_DERIVED_EVENTS, .event = JFR_THREAD_DUMP};
    own.search.progress = NULL;
    JfrFiles files = runtime_folder_list_jfr(folder->path);
    CodeMerge merge = code_merge_start(draft);
    vec_foreach (file, &files) {
        Error error;
        const Profile *jfr = profile_load(file->path, &own, NULL, &error);
        if (!jfr) {
            warnings_add(&draft->warnings, "no Java lines for JVM %d: %s", file->pid, error.text);
            continue;
        }
        vec_foreach (warning, &jfr->warnings)
            warnings_add(&draft->warnings, "JFR of JVM %d: %s", file->pid, *warning);
        CodeIds ids = code_merge_add(&merge, jfr, false);
        add_events(&all, file->pid, jfr, ids.stacks, (uint64_t)folder->clock_origin);
        code_ids_free(&ids);
        profile_free(jfr);
    }
    code_merge_free(&merge);
    jfr_files_free(&files);
    vec_foreach (thread, &all.threads)
        sort_events(thread);
    vec_foreach (process, &all.processes)
        sort_events(&process->virtual_threads);
    return all;
}

const JavaProcess *java_process_of(const JavaThreads *all, const Thread *thread)
{
    uint32_t index = map_get(&all->by_pid, (uint32_t)thread->pid, 0);
    return index == NONE ? NULL : &all->processes.items[index];
}

const JavaThread *java_thread_of(const JavaThreads *all, const Thread *thread)
{
    uint32_t inner = map_get(&all->container_tids, (uint32_t)thread->tid, 0),
             index = map_get(&all->by_tid, inner == NONE ? (uint32_t)thread->tid : inner, (uint32_t)thread->pid);
    return index == NONE ? NULL : &all->threads.items[index];
}

static void free_events(JavaThread *thread)
{
    vec_free(&thread->in_java);
    vec_free(&thread->in_native_method);
    vec_free(&thread->waits);
    vec_free(&thread->dumps);
}

void java_threads_free(JavaThreads *all)
{
    vec_foreach (thread, &all->threads)
        free_events(thread);
    vec_foreach (process, &all->processes)
        free_events(&process->virtual_threads);
    vec_free(&all->threads);
    vec_free(&all->processes);
    map_free(&all->by_pid);
    map_free(&all->by_tid);
    map_free(&all->container_tids);
    interner_free(&all->names);
}
