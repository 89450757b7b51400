#include "ui/record/runtimes/python_sampler.h"

#include "base/dso_kind.h"
#include "base/file.h"
#include "base/intern.h"
#include "base/progress.h"
#include "model/load/live/cpu_budget.h"
#include "model/load/record/python_process.h"
#include "model/load/record/runtime_folder.h"
#include "ui/record/spawn.h"

#include <inttypes.h>
#include <poll.h>

typedef struct {
    int32_t pid;
    PythonProcess *process;
    Map functions; /* by the address of a name */
    bool has_stacks;
} SampledPython;

/* A thread that stays where it is has a line for the first and the last time that it was seen there. */
typedef struct {
    uint64_t written, seen;
    uint64_t frame, instruction;
    Range bytecode;
    uint32_t node;
    int32_t tid;
    Range interpreter;
} ThreadPlace;

typedef struct {
    Buffer unwritten;
    int fd;
} GrowingText;

struct PythonSampler {
    KeptFiles *kept;
    int stop;
    double period;
    pthread_mutex_t lock; /* of `pythons` */
    pthread_t thread;
    bool has_thread, has_complained;
    double last_move; /* when any thread was last seen at a new place */
    VEC(SampledPython) pythons;
    SampledPython *current;
    size_t with_stacks;
    Interner functions;
    Map nodes, place_of_tid;
    VEC(ThreadPlace) places;
    size_t most_entries; /* of both, until they are forgotten; 0 before the first round since */
    Range interpreter;   /* the last that was written */
    GrowingText map, stacks;
};

PythonSampler *python_sampler_new(KeptFiles *kept, int stop, bool records_waits)
{
    /* On a single CPU, each round preempts the program, and that counts as a wait. */
    const PythonSampler sampler = {
        kept, stop, records_waits ? 0.005 : 0.001, PTHREAD_MUTEX_INITIALIZER, .map.fd = -1, .stacks.fd = -1};
    return xmemdup(&sampler, sizeof sampler);
}

static uint64_t address_of(PythonSampler *self, const PythonFrame *frame)
{
    uint32_t function = map_get(&self->current->functions, (uintptr_t)frame->name, 0);
    if (function == NONE) {
        const size_t known = self->functions.entries.count;
        function = intern(&self->functions, frame->name, strlen(frame->name));
        map_set(&self->current->functions, (uintptr_t)frame->name, 0, function);
        if (function == known)
            buffer_printf(&self->map.unwritten, "%" PRIx64 " %x %s\n", (function + UINT64_C(1)) * PYTHON_LINES,
                          PYTHON_LINES, frame->name);
    }
    return (function + UINT64_C(1)) * PYTHON_LINES + (frame->line < PYTHON_LINES ? frame->line : 0);
}

static uint32_t node_of(PythonSampler *self, const PythonStack *stack)
{
    uint32_t node = 0;
    for (size_t depth = stack->frames.count; depth--;) {
        const PythonFrame *frame = &stack->frames.items[depth];
        const uint64_t address = address_of(self, frame);
        const uint32_t caller = node, fresh = (uint32_t)self->nodes.count + 1;
        if ((node = map_intern(&self->nodes, address << 1 | frame->is_entry, caller, fresh)) == fresh)
            buffer_printf(&self->stacks.unwritten, "n %x %" PRIx64 " %d\n", caller, address, frame->is_entry);
    }
    return node;
}

static void write_place(PythonSampler *self, ThreadPlace *place)
{
    const Range interpreter = place->interpreter;
    if (interpreter.start != self->interpreter.start || interpreter.end != self->interpreter.end)
        buffer_printf(&self->stacks.unwritten, "i %" PRIx64 " %" PRIx64 "\n", interpreter.start, interpreter.end);
    self->interpreter = interpreter;
    buffer_printf(&self->stacks.unwritten, "s %x %" PRIx64 " %x %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 "\n",
                  (uint32_t)place->tid, place->seen, place->node, place->frame, place->bytecode.start,
                  place->bytecode.end - place->bytecode.start, place->instruction - place->bytecode.start);
    place->written = place->seen;
}

static void on_stack(void *context, const PythonStack *stack)
{
    PythonSampler *self = context;
    const uint32_t index = map_intern(&self->place_of_tid, (uint32_t)stack->tid, 0, vec_next_index(&self->places));
    if (index == self->places.count)
        vec_push(&self->places, (ThreadPlace){.node = 0});
    ThreadPlace *place = &self->places.items[index];
    const uint64_t now = (uint64_t)(monotonic_seconds() * 1e9);
    const uint32_t node = stack->is_as_before ? place->node : node_of(self, stack);
    if (stack->is_as_before || (node == place->node && stack->instruction == place->instruction)) {
        place->seen = now;
        return;
    }
    if (place->seen != place->written && self->current->has_stacks)
        write_place(self, place);
    self->last_move = monotonic_seconds();
    *place = (ThreadPlace){0,
                           now,
                           stack->frame,
                           stack->instruction,
                           stack->bytecode,
                           node,
                           stack->tid,
                           python_process_interpreter(self->current->process)};
    write_place(self, place);
    self->with_stacks += !self->current->has_stacks;
    self->current->has_stacks = true;
}

static void flush_text(PythonSampler *self, GrowingText *text, const char *name)
{
    if (text->unwritten.count && text->fd < 0)
        text->fd = kept_files_open(self->kept, name);
    if (text->fd >= 0)
        file_write_all(text->fd, text->unwritten.items, text->unwritten.count);
    text->unwritten.count = 0;
}

/* The browser may read them at any moment, so the names come first. */
static void flush(PythonSampler *self)
{
    flush_text(self, &self->map, PYTHON_MAP);
    flush_text(self, &self->stacks, RUNTIME_PYTHON_STACKS);
}

static void close_python(SampledPython *python)
{
    python_process_close(python->process);
    map_free(&python->functions);
}

/* So that neither we nor a reader of the file need keep every stack and thread that was ever seen. */
static void forget_when_full(PythonSampler *self)
{
    enum { LEEWAY = 1 << 16 };
    const size_t entries = self->nodes.count + self->places.count;
    self->most_entries = self->most_entries ? self->most_entries : 2 * entries + LEEWAY;
    if (entries < self->most_entries)
        return;
    vec_foreach (place, &self->places)
        if (place->node && place->seen != place->written)
            write_place(self, place);
    buffer_add(&self->stacks.unwritten, "r\n");
    vec_foreach (python, &self->pythons)
        python_process_forget(python->process);
    map_free(&self->nodes);
    map_free(&self->place_of_tid);
    self->places.count = self->most_entries = 0;
}

/* A Python may have run another. */
static void sample_all(PythonSampler *self)
{
    pthread_mutex_lock(&self->lock);
    for (size_t i = self->pythons.count; i--;) {
        SampledPython *python = self->current = &self->pythons.items[i];
        if (python_process_visit(python->process, on_stack, self))
            continue;
        close_python(python);
        *python = (SampledPython){python->pid, python_process_open(python->pid, &(Error){""}), .has_stacks = false};
        if (!python->process)
            vec_remove(&self->pythons, i);
    }
    forget_when_full(self);
    pthread_mutex_unlock(&self->lock);
}

/* Rounds get rarer when they take long, as with many threads or deep stacks, and while nothing happens. */
static void *run(void *argument)
{
    enum { PAUSE_PER_ROUND = 20 };
    const double between_flushes = 0.02, longest_pause = 0.9, pause_when_still = 0.01;
    PythonSampler *self = argument;
    struct pollfd stop = {self->stop, POLLIN, 0};
    for (double flushed = 0; !stop.revents;) {
        const double before = thread_cpu_seconds();
        sample_all(self);
        const double pause = MAX(PAUSE_PER_ROUND * (thread_cpu_seconds() - before),
                                 MIN((monotonic_seconds() - self->last_move) / 100, pause_when_still));
        if (monotonic_seconds() - flushed >= between_flushes) {
            flush(self);
            flushed = monotonic_seconds();
        }
        ppoll(&stop, 1, &(struct timespec){0, (long)(CLAMP(pause, self->period, longest_pause) * 1e9)}, NULL);
    }
    flush(self);
    return NULL;
}

void python_sampler_add(PythonSampler *self, int32_t pid)
{
    pthread_mutex_lock(&self->lock);
    bool is_known = false;
    vec_foreach (python, &self->pythons)
        is_known |= python->pid == pid;
    Error error = {""};
    PythonProcess *process = is_known ? NULL : python_process_open(pid, &error);
    if (process)
        vec_push(&self->pythons, (SampledPython){pid, process, .has_stacks = false});
    pthread_mutex_unlock(&self->lock);
    if (*error.text && !self->has_complained)
        kept_files_add_line(self->kept, RUNTIME_NOTES, "no names for Python %d: %s", pid, error.text);
    self->has_complained |= *error.text != 0;
    if (process && !self->has_thread)
        self->has_thread = pthread_create(&self->thread, NULL, run, self) == 0;
}

size_t python_sampler_finish(PythonSampler *self)
{
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    const size_t with_stacks = self->with_stacks;
    vec_foreach (python, &self->pythons)
        close_python(python);
    vec_free(&self->pythons);
    interner_free(&self->functions);
    map_free(&self->nodes);
    map_free(&self->place_of_tid);
    vec_free(&self->places);
    vec_free(&self->map.unwritten);
    vec_free(&self->stacks.unwritten);
    close_once(&self->map.fd);
    close_once(&self->stacks.fd);
    free(self);
    return with_stacks;
}
