#include "model/load/record/python_process.h"

#include "base/limits.h"
#include "base/processes.h"
#include "model/load/record/process_memory.h"
#include "model/load/record/python_code.h"

#include <errno.h>
#include <unistd.h>

enum { WINDOW_SIZE = 2048, WINDOWS = 4, MOST_THREADS = 1 << 14, MOST_INTERPRETERS = 1 << 10 };

/* Callers mostly lie just below their callee, so one read has many frames, and has them all at one moment. */
typedef struct {
    Range addresses;
    uint8_t bytes[WINDOW_SIZE];
} FrameWindow;

struct PythonProcess {
    int32_t pid;
    uint64_t runtime;
    Range interpreter;
    PythonCodes codes;
    Map tids;   /* by the id that a thread has for itself; 0 for one that is not there */
    Map hashes; /* by tid: of its window when its stack was last read */
    FrameWindow windows[WINDOWS];
    size_t window_count;
    PythonStack stack;
};

PythonProcess *python_process_open(int32_t pid, Error *error)
{
    enum { RUNTIME, VERSION, CODE_TYPE, INTERPRETER, SYMBOLS };
    static const char *const names[SYMBOLS] = {"_PyRuntime", "Py_Version", "PyCode_Type", "_PyEval_EvalFrameDefault"};
    Range found[SYMBOLS];
    *error = (Error){""};
    if (!process_find_symbols(pid, "python", names, SYMBOLS, found))
        return NULL;
    PythonCodes codes = {process_memory_open(pid, false), .code_type = found[CODE_TYPE].start};
    if (codes.memory < 0) {
        if (errno == EACCES || errno == EPERM)
            error_set(error, "its memory may not be read; use sudo, or start it under `cgbrowse record`");
        return NULL;
    }
    if (!python_layout_find(codes.memory, process_memory_word(codes.memory, found[VERSION].start), found[RUNTIME].start,
                            &codes.layout)) {
        close(codes.memory);
        return NULL;
    }
    PythonProcess *python = xcalloc(1, sizeof *python);
    python->pid = pid;
    python->runtime = found[RUNTIME].start;
    python->interpreter = found[INTERPRETER];
    python->codes = codes;
    return python;
}

void python_process_close(PythonProcess *python)
{
    if (!python)
        return;
    close(python->codes.memory);
    python_codes_free(&python->codes);
    map_free(&python->tids);
    map_free(&python->hashes);
    vec_free(&python->stack.frames);
    free(python);
}

Range python_process_interpreter(const PythonProcess *python)
{
    return python->interpreter;
}

static uint64_t word_at(const uint8_t *bytes, uint32_t offset)
{
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

/* NULL if it cannot be read. */
static const uint8_t *frame_bytes(PythonProcess *python, uint64_t frame)
{
    enum { SMALLEST_PAGE = 4096 };
    for (const FrameWindow *known = python->windows; known < python->windows + MIN(python->window_count, WINDOWS);
         known++)
        if (frame >= known->addresses.start && frame + PYTHON_FRAME_SIZE <= known->addresses.end)
            return known->bytes + (frame - known->addresses.start);
    FrameWindow *window = &python->windows[python->window_count++ % WINDOWS];
    const uint64_t end = frame + PYTHON_FRAME_SIZE,
                   starts[] = {end - WINDOW_SIZE, MAX(end - WINDOW_SIZE, frame - frame % SMALLEST_PAGE)};
    for (size_t i = 0; i < ARRAY_LENGTH(starts) && frame >= SMALLEST_PAGE && frame < INT64_MAX; i++) {
        window->addresses = (Range){starts[i], end};
        if (process_memory_read(python->codes.memory, starts[i], window->bytes, end - starts[i]))
            return window->bytes + (frame - starts[i]);
    }
    window->addresses = (Range){0, 0};
    return NULL;
}

/* A frame that has just returned still looks whole, though its caller's place may have been taken. But only one that
 * runs has no top of its stack stored. Later versions clear its code instead. */
static bool is_running(const PythonLayout *layout, const uint8_t *frame)
{
    int32_t top;
    memcpy(&top, frame + layout->stack_top, sizeof top);
    return !layout->stack_top || top < 0;
}

static bool add_frame(PythonProcess *python, const uint8_t *frame)
{
    enum { TAG_BITS = 3, BEFORE_START = 2 };
    const PythonLayout *layout = &python->codes.layout;
    PythonStack *stack = &python->stack;
    if (layout->owner && frame[layout->owner] >= PYTHON_OWNED_BY_C) {
        if (stack->frames.count)
            vec_last(&stack->frames).is_entry = true;
        return stack->frames.count;
    }
    const PythonCode *code = python_code_at(&python->codes, word_at(frame, layout->code) & ~(uint64_t)TAG_BITS);
    const uint64_t instruction = word_at(frame, PYTHON_FRAME_INSTRUCTION);
    if (!code || instruction + BEFORE_START < code->bytecode.start || instruction >= code->bytecode.end)
        return false;
    if (!stack->frames.count) {
        stack->instruction = MAX(instruction, code->bytecode.start);
        stack->bytecode = code->bytecode;
    }
    if (code->name)
        vec_push(&stack->frames, (PythonFrame){code->name, python_code_line(code, instruction),
                                               layout->is_entry && frame[layout->is_entry]});
    return stack->frames.count;
}

static bool read_frames(PythonProcess *python, uint64_t address)
{
    PythonStack *stack = &python->stack;
    for (size_t count = 0; address && count < LIMIT_STACK_DEPTH; count++) {
        const uint8_t *frame = frame_bytes(python, address);
        if (!frame || !add_frame(python, frame))
            return false;
        address = word_at(frame, python->codes.layout.caller);
    }
    return stack->frames.count && (address || vec_last(&stack->frames).is_entry);
}

static uint64_t current_frame(const PythonProcess *python, uint64_t in_thread)
{
    const PythonLayout *layout = &python->codes.layout;
    return layout->has_c_frame ? process_memory_word(python->codes.memory, in_thread + layout->in_c_frame) : in_thread;
}

/* The thread runs on, so a read may fail. One that stands still needs no sign that its frame runs. */
static bool read_stack(PythonProcess *python, uint64_t thread, uint64_t in_thread)
{
    enum { TRIES = 4 };
    const PythonLayout *layout = &python->codes.layout;
    PythonStack *stack = &python->stack;
    uint32_t previous = NONE;
    for (int i = 0; i < TRIES; i++) {
        const uint64_t leaf =
            current_frame(python, i ? process_memory_word(python->codes.memory, thread + layout->frame) : in_thread);
        stack->frames.count = python->window_count = 0;
        const uint8_t *frame = frame_bytes(python, leaf);
        if (!frame)
            return false;
        const Range window = python->windows->addresses;
        const uint32_t hash = (uint32_t)(hash_bytes(python->windows->bytes, window.end - window.start) >> 33);
        if ((stack->is_as_before = hash == map_get(&python->hashes, (uint32_t)stack->tid, 0)))
            return true;
        if ((is_running(layout, frame) || hash == previous) && read_frames(python, leaf)) {
            map_set(&python->hashes, (uint32_t)stack->tid, 0, hash);
            stack->frame = leaf;
            return true;
        }
        previous = hash;
    }
    return false;
}

/* In a container, a thread has another id. After a fork, early versions keep that of the parent's thread. */
static int32_t tid_of(PythonProcess *python, uint64_t own_id)
{
    if (own_id && map_get(&python->tids, own_id, 0) == NONE) {
        IndexVec tids = {0};
        process_list_threads(python->pid, &tids);
        const bool is_contained = process_own_pid(python->pid) != python->pid;
        vec_foreach (tid, &tids)
            map_set(&python->tids, is_contained ? (uint32_t)process_own_pid((int32_t)*tid) : *tid, 0, *tid);
        map_intern(&python->tids, own_id, 0, tids.count == 1 ? (uint32_t)python->pid : 0);
        vec_free(&tids);
    }
    return own_id ? (int32_t)map_get(&python->tids, own_id, 0) : 0;
}

static void visit_threads(PythonProcess *python, uint64_t interpreter, PythonVisitor *visit, void *context)
{
    const PythonLayout *layout = &python->codes.layout;
    uint64_t thread = process_memory_word(python->codes.memory, interpreter + layout->first_thread);
    uint8_t state[PYTHON_THREAD_SIZE];
    for (size_t count = 0;
         thread && count < MOST_THREADS && process_memory_read(python->codes.memory, thread, state, sizeof state);
         count++) {
        python->stack.tid = tid_of(python, word_at(state, layout->thread_id));
        if (python->stack.tid && read_stack(python, thread, word_at(state, layout->frame)))
            visit(context, &python->stack);
        thread = word_at(state, PYTHON_NEXT_THREAD);
    }
}

void python_process_forget(PythonProcess *python)
{
    map_free(&python->hashes);
    map_free(&python->tids);
}

bool python_process_visit(PythonProcess *python, PythonVisitor *visit, void *context)
{
    const PythonLayout *layout = &python->codes.layout;
    uint64_t interpreter;
    if (!process_memory_read(python->codes.memory, python->runtime + layout->first_interpreter, &interpreter,
                             sizeof interpreter))
        return false;
    for (size_t count = 0; interpreter && count < MOST_INTERPRETERS; count++) {
        visit_threads(python, interpreter, visit, context);
        interpreter = process_memory_word(python->codes.memory, interpreter + layout->next_interpreter);
    }
    return true;
}
