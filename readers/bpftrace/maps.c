#include "readers/bpftrace/maps.h"

#include "base/text.h"

static const char entry_end[] = "]: ";

/* Of "@name[", or 0. */
static size_t opening_length(const char *line)
{
    size_t length = strcspn(line, "[ \t;:");
    return *line == '@' && line[length] == '[' ? length + 1 : 0;
}

bool bpftrace_starts_stack(const char *line)
{
    const char *keys = line + opening_length(line);
    size_t length = strlen(keys);
    while (length && keys[length - 1] == ' ')
        length--;
    return keys > line && (!length || keys[length - 1] == ',');
}

static void add_word(BpftraceReader *reader, const char *word, bool is_frame)
{
    if (!*word)
        return;
    vec_push(&reader->words, (MapWord){reader->text.count, reader->key, is_frame});
    vec_append(&reader->text, word, strlen(word) + 1);
}

/* Only stacks are counted as keys, with the empty ones, since a command's name may have commas. */
static void add_keys(BpftraceReader *reader, char *keys)
{
    for (char *key; (key = strsep(&keys, ","));) {
        key = text_trim(key);
        add_word(reader, key, false);
        reader->key += !*key && keys;
    }
}

/* In the mode `perf`, a frame is a tab, its address, its name, and in parentheses its DSO or that it is inlined. */
static void add_frame(BpftraceReader *reader, char *line)
{
    char *name = text_trim(line);
    size_t digits = strspn(name, "0123456789abcdef");
    if (*line == '\t' && digits && name[digits] == ' ') {
        name += digits + 1;
        char *dso = strstr(name, " (/");
        dso = dso ? dso : strstr(name, " ([");
        *(dso ? dso : name + strlen(name)) = '\0';
    }
    add_word(reader, name, true);
}

/* Where the stacks of system calls, interrupts and the kernel's own threads start. */
static bool enters_kernel(const char *frame)
{
    static const char *const starts[] = {"entry_SYSCALL",
                                         "entry_SYSENTER",
                                         "asm_sysvec_",
                                         "asm_exc_",
                                         "asm_common_interrupt",
                                         "el0t_64_",
                                         "el0_sync",
                                         "system_call+",
                                         "system_call_common",
                                         "system_call_vectored",
                                         "pgm_check_handler",
                                         "ext_int_handler",
                                         "io_int_handler",
                                         "restart_int_handler",
                                         "ret_from_fork",
                                         "ret_from_kernel_thread",
                                         "start_kernel_thread",
                                         "secondary_startup_64",
                                         "common_startup_64",
                                         "__secondary_switched",
                                         "__primary_switched",
                                         "start_secondary_"};
    for (size_t i = 0; i < ARRAY_LENGTH(starts); i++)
        if (starts_with(frame, starts[i]))
            return true;
    return starts_with(frame, "0xffff") && strlen(frame) == strlen("0x") + 16;
}

static void learn_keys(const BpftraceReader *reader)
{
    StackKeys *keys = reader->keys;
    vec_foreach (word, &reader->words) {
        if (!word->is_frame || (word != &vec_last(&reader->words) && word[1].key == word->key))
            continue;
        keys->first = MIN(keys->first, word->key);
        keys->last = keys->last == NONE ? word->key : MAX(keys->last, word->key);
        if (keys->kernel == NONE && enters_kernel(reader->text.items + word->start))
            keys->kernel = word->key;
    }
}

/* Of two stacks that show no entry to the kernel, it is the first. */
static bool is_of_kernel(const StackKeys *keys, const MapWord *frame)
{
    return frame->key == (keys->kernel == NONE && keys->first != keys->last ? keys->first : keys->kernel);
}

static void add_frames(BpftraceReader *reader, bool of_kernel)
{
    for (size_t i = reader->words.count; i--;) {
        const MapWord *word = &reader->words.items[i];
        if (word->is_frame && is_of_kernel(reader->keys, word) == of_kernel)
            vec_push(&reader->frames, reader->text.items + word->start);
    }
}

/* The other keys become the roots. */
static void take_entry(BpftraceReader *reader, Decimal value)
{
    reader->frames.count = 0;
    vec_foreach (word, &reader->words)
        if (!word->is_frame)
            vec_push(&reader->frames, reader->text.items + word->start);
    add_frames(reader, false);
    size_t others = reader->frames.count;
    add_frames(reader, true);
    stack_sums_add(reader->sums, &reader->frames, reader->frames.count - others, value);
}

/* A line with other keys than frames, and perhaps the entry's end. */
static bool read_keys(BpftraceReader *reader, char *keys, Error *error)
{
    char *end = NULL;
    for (char *at = keys; (at = strstr(at, entry_end)); at++)
        end = at;
    reader->is_in_entry = !end;
    if (end)
        *end = '\0';
    add_keys(reader, keys);
    if (!end)
        return true;
    Decimal value = {0};
    const char *text = text_trim(end + strlen(entry_end));
    if (!parse_unsigned(text, INT64_MAX, &value.whole))
        return fail(error, "'%.40s' is no count: fill the map with count() or sum()", text);
    if (reader->sums)
        take_entry(reader, value);
    else
        learn_keys(reader);
    return true;
}

static bool start_entry(BpftraceReader *reader, char *line, Error *error)
{
    reader->text.count = reader->words.count = reader->key = 0;
    return !starts_with(line, reader->name) || read_keys(reader, line + strlen(reader->name), error);
}

static bool choose_map(BpftraceReader *reader, const char *line, Error *error)
{
    reader->name = xstrndup(line, opening_length(line));
    vec_foreach (waiting, &reader->waiting_lines)
        if (!start_entry(reader, (char *)*waiting, error))
            return false;
    return true;
}

bool bpftrace_read_line(BpftraceReader *reader, char *line, Error *error)
{
    if (reader->is_in_entry && opening_length(line))
        return fail(error, "the stack before it has no end");
    if (reader->is_in_entry && (*line == ',' || *line == ']'))
        return (*line == ']' && !starts_with(line, entry_end))
                   ? fail(error, "no count follows the stack: fill the map with count() or sum()")
                   : read_keys(reader, line, error);
    if (reader->is_in_entry) {
        add_frame(reader, line);
        return true;
    }
    if (bpftrace_starts_stack(line) && !reader->name && !choose_map(reader, line, error))
        return false;
    if (bpftrace_starts_stack(line) && !starts_with(line, reader->name))
        return fail(error, "a second map has stacks, besides %s]; print only one", reader->name);
    if (reader->name)
        return start_entry(reader, line, error);
    if (opening_length(line) && strstr(line, entry_end))
        vec_push(&reader->waiting_lines, xstrdup(line));
    return true;
}

void bpftrace_reader_free(BpftraceReader *reader)
{
    vec_foreach (line, &reader->waiting_lines)
        free((void *)*line);
    vec_free(&reader->waiting_lines);
    free(reader->name);
    vec_free(&reader->text);
    vec_free(&reader->words);
    vec_free(&reader->frames);
}
