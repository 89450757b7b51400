#include "ui/record/probes/targets.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/text.h"
#include "ui/record/causes.h"
#include "ui/record/spawn.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_held(const ProbeTargets *targets, int fd)
{
    struct stat own, other;
    vec_foreach (held, &targets->descriptors)
        if (fstat(fd, &own) == 0 && fstat((int)*held, &other) == 0 && own.st_dev == other.st_dev &&
            own.st_ino == other.st_ino)
            return true;
    return false;
}

bool probe_targets_add(ProbeTargets *targets, const char *path, const char *name)
{
    const int fd = file_open_regular(path);
    if (fd < 0)
        return false;
    if (is_held(targets, fd))
        return close(fd) == 0;
    AUTO_FREE char *held = xprintf(HELD_FILES "%d", fd);
    vec_push(&targets->descriptors, (uint32_t)fd);
    vec_push(&targets->binaries, (ProbeBinary){.path = intern_string(&targets->strings, held),
                                               .name = intern_string(&targets->strings, name)});
    return true;
}

typedef struct {
    ProbeTargets *targets;
    uint32_t pid;
    Map seen;
} MappingSearch;

/* Only the first way leads to a file that has been replaced, and it needs more rights. */
static void add_mapping(void *context, const LiveMapping *mapping)
{
    MappingSearch *search = context;
    const uint32_t device = (uint32_t)hash_mix(mapping->key.device);
    if (!mapping->is_code || *mapping->path != '/' || map_get(&search->seen, mapping->key.inode, device) != NONE)
        return;
    AUTO_FREE char *mapped = xprintf("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, search->pid, mapping->start,
                                     mapping->end),
                   *rooted = xprintf("/proc/%" PRIu32 "/root%s", search->pid, mapping->path);
    if (probe_targets_add(search->targets, mapped, mapping->path) ||
        probe_targets_add(search->targets, rooted, mapping->path))
        map_set(&search->seen, mapping->key.inode, device, true);
}

static void add_processes(ProbeTargets *targets, const char *roots)
{
    IndexVec pids = {0};
    pid_list_parse(roots, &pids);
    process_add_descendants(&pids);
    MappingSearch search = {.targets = targets};
    vec_foreach (pid, &pids) {
        search.pid = *pid;
        process_visit_mappings((int32_t)*pid, add_mapping, &search);
    }
    map_free(&search.seen);
    vec_free(&pids);
}

static void read_output_of_ldd(const char *program, Buffer *output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    char *words[] = {"ldd", (char *)program, NULL}, bytes[1 << 12];
    const PerfCommand command = {.words.items = words};
    const pid_t child = perf_spawn(&command, &(PerfFiles){INHERITED, ends[1], ends[1], -1, true});
    close(ends[1]);
    for (ssize_t count; (count = read(ends[0], bytes, sizeof bytes)) > 0;)
        vec_append(output, bytes, (size_t)count);
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
}

/* ldd writes a library as "NAME => PATH (ADDRESS)". */
static void add_libraries(ProbeTargets *targets, const char *program)
{
    AUTO_BUFFER output = {0};
    read_output_of_ldd(program, &output);
    for (char *rest = buffer_string(&output), *line; (line = text_next_line(&rest));) {
        char *address = strstr(line, " (0x"), *arrow = strstr(line, " => ");
        if (!address || address < arrow)
            continue;
        *address = '\0';
        const char *path = arrow ? arrow + strlen(" => ") : text_trim(line);
        probe_targets_add(targets, path, path);
    }
}

/* Appends the words after a script's #!. */
static void add_interpreter(const char *program, Interner *strings, StringVec *words)
{
    char start[256] = "";
    int fd = file_open_regular(program);
    if (fd >= 0 && file_read_at(fd, start, sizeof start - 1, 0) > 0 && starts_with(start, "#!")) {
        start[strcspn(start, "\r\n")] = '\0';
        for (char *rest = start + strlen("#!"), *word; (word = strsep(&rest, " \t"));)
            vec_push(words, intern_string(strings, word));
    }
    close_once(&fd);
}

/* A later word may be the program that matters, as after env or taskset. */
static void add_command(ProbeTargets *targets, const StringVec *command)
{
    StringVec words = {0};
    vec_append(&words, command->items, command->count);
    for (size_t i = 0; i < words.count; i++) {
        AUTO_FREE char *found = find_program(words.items[i]), *program = found ? realpath(found, NULL) : NULL;
        const size_t known = targets->binaries.count;
        if (!program || !probe_targets_add(targets, program, program) || targets->binaries.count == known)
            continue;
        add_interpreter(program, &targets->strings, &words);
        add_libraries(targets, program);
    }
    vec_free(&words);
}

void probe_targets_find(ProbeTargets *targets, const RecordOptions *options)
{
    if (options->pids)
        add_processes(targets, options->pids);
    else
        add_command(targets, &options->command);
}

void probe_targets_free(ProbeTargets *targets)
{
    vec_foreach (binary, &targets->binaries)
        for (size_t edge = 0; edge < ARRAY_LENGTH(binary->sites); edge++)
            vec_free(&binary->sites[edge]);
    vec_foreach (fd, &targets->descriptors)
        close((int)*fd);
    vec_free(&targets->binaries);
    vec_free(&targets->descriptors);
    interner_free(&targets->strings);
}
