#include "base/processes.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

bool process_read_entry(int32_t pid, const char *name, Buffer *text)
{
    enum { LONGEST = 1 << 20 };
    AUTO_FREE char *path = xprintf("/proc/%d/%s", pid, name);
    return file_read_whole(path, LONGEST, text);
}

/* Reads a number, and steps over the one character after it. */
static uint64_t take_number(char **text, int base)
{
    uint64_t number = strtoull(*text, text, base);
    *text += **text != '\0';
    return number;
}

static char *after_words(char *text, int count)
{
    for (; count; count--) {
        text += strcspn(text, " ");
        text += strspn(text, " ");
    }
    return text;
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static void parse_mapping(char *line, LiveMapping *mapping)
{
    mapping->start = take_number(&line, 16);
    mapping->end = take_number(&line, 16);
    mapping->is_code = strnlen(line, 3) == 3 && line[2] == 'x';
    line = after_words(line, 2);
    unsigned major = (unsigned)take_number(&line, 16), minor = (unsigned)take_number(&line, 16);
    mapping->key = (FileKey){makedev(major, minor), take_number(&line, 10), 0};
    snprintf(mapping->path, sizeof mapping->path, "%s", text_trim(line));
}

static FILE *open_mappings(int32_t pid)
{
    AUTO_FREE char *path = pid == PROCESS_SELF ? xstrdup("/proc/self/maps") : xprintf("/proc/%d/maps", pid);
    int fd = file_open_regular(path);
    FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
    if (!list && fd >= 0)
        close(fd);
    return list;
}

void process_visit_mappings(int32_t pid, MappingVisitor *visit, void *context)
{
    AUTO_FREE char *line = NULL;
    FILE *list = open_mappings(pid);
    if (!list)
        return;
    LiveMapping mapping;
    for (size_t room = 0; getline(&line, &room, list) > 0;) {
        parse_mapping(line, &mapping);
        visit(context, &mapping);
    }
    fclose(list);
}

static void list_ids(const char *path, IndexVec *ids)
{
    DIR *all = directory_open(path);
    uint64_t id;
    for (const struct dirent *entry; all && (entry = readdir(all));)
        if (parse_unsigned(entry->d_name, INT32_MAX, &id))
            vec_push(ids, (uint32_t)id);
    if (all)
        closedir(all);
}

void process_list_threads(int32_t pid, IndexVec *tids)
{
    AUTO_FREE char *path = xprintf("/proc/%d/task", pid);
    list_ids(path, tids);
}

void process_list_all(IndexVec *pids)
{
    list_ids("/proc", pids);
}

bool process_find_mapping(int32_t pid, uint64_t address, LiveMapping *mapping)
{
    AUTO_FREE char *line = NULL;
    FILE *list = open_mappings(pid);
    if (!list)
        return false;
    mapping->start = mapping->end = 0;
    for (size_t room = 0; mapping->end <= address && getline(&line, &room, list) > 0;)
        parse_mapping(line, mapping);
    fclose(list);
    return mapping->start <= address && address < mapping->end;
}

WallTime clock_origin(clockid_t clock)
{
    struct timespec wall, since;
    clock_gettime(CLOCK_REALTIME, &wall);
    clock_gettime(clock, &since);
    return (wall.tv_sec - since.tv_sec) * SECOND + wall.tv_nsec - since.tv_nsec;
}

/* What follows the name in /proc/PID/stat, which starts with the state and the parent; or NULL. */
static char *read_stat(int32_t pid, Buffer *text)
{
    char *name_end = process_read_entry(pid, "stat", text) ? strrchr(buffer_string(text), ')') : NULL;
    return name_end ? after_words(name_end, 1) : NULL;
}

WallTime process_start_time(int32_t pid)
{
    enum { WORDS_FROM_STATE = 19 };
    AUTO_BUFFER text = {0};
    char *words = read_stat(pid, &text);
    if (!words)
        return 0;
    int64_t ticks = strtoll(after_words(words, WORDS_FROM_STATE), NULL, 10);
    return clock_origin(CLOCK_BOOTTIME) + ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

uint64_t process_stack_start(int32_t pid)
{
    enum { WORDS_FROM_STATE = 25 };
    AUTO_BUFFER text = {0};
    char *words = read_stat(pid, &text);
    return words ? strtoull(after_words(words, WORDS_FROM_STATE), NULL, 10) : 0;
}

/* /proc shows a leader as a zombie while its threads go on. */
static bool is_zombie(char *words)
{
    enum { THREADS_FROM_STATE = 17 };
    return *words == 'Z' && strtol(after_words(words, THREADS_FROM_STATE), NULL, 10) <= 1;
}

/* /proc may hide other users' processes. */
bool process_has_ended(int32_t pid)
{
    AUTO_BUFFER text = {0};
    char *words = read_stat(pid, &text);
    return words ? is_zombie(words) : kill(pid, 0) != 0 && errno == ESRCH;
}

bool thread_has_ended(int32_t tid)
{
    AUTO_BUFFER text = {0};
    char *words = read_stat(tid, &text);
    return !words || *words == 'Z' || *words == 'X';
}

int32_t process_parent(int32_t pid)
{
    AUTO_BUFFER text = {0};
    char *words = read_stat(pid, &text);
    return words ? (int32_t)strtol(after_words(words, 1), NULL, 10) : 0;
}

uid_t process_owner(int32_t pid)
{
    AUTO_FREE char *path = xprintf("/proc/%d", pid);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_uid : (uid_t)-1;
}

bool process_is_asleep(int32_t pid)
{
    AUTO_BUFFER text = {0};
    char *words = read_stat(pid, &text);
    return words && *words == 'S';
}

bool process_has_execed(int32_t pid)
{
    enum { FLAGS_FROM_STATE = 6, FORKED_WITHOUT_EXEC = 0x40 };
    AUTO_BUFFER text = {0};
    char *words = read_stat(pid, &text);
    return words && !(strtoull(after_words(words, FLAGS_FROM_STATE), NULL, 10) & FORKED_WITHOUT_EXEC);
}

typedef struct {
    uint32_t pid, parent;
} ProcessParent;

typedef VEC(ProcessParent) Parentages;

static Parentages list_running(void)
{
    Parentages running = {0};
    AUTO_BUFFER text = {0};
    DIR *all = directory_open("/proc");
    for (const struct dirent *entry; all && (entry = readdir(all)); text.count = 0) {
        uint64_t pid;
        char *words = parse_unsigned(entry->d_name, INT32_MAX, &pid) ? read_stat((int32_t)pid, &text) : NULL;
        if (words && !is_zombie(words))
            vec_push(&running, (ProcessParent){(uint32_t)pid, (uint32_t)strtoul(after_words(words, 1), NULL, 10)});
    }
    if (all)
        closedir(all);
    return running;
}

void process_list_children(int32_t parent, IndexVec *pids)
{
    Parentages running = list_running();
    vec_foreach (process, &running)
        if (process->parent == (uint32_t)parent)
            vec_push(pids, process->pid);
    vec_free(&running);
}

void process_add_descendants(IndexVec *pids)
{
    Parentages running = list_running();
    Map listed = {0};
    vec_foreach (pid, pids)
        map_set(&listed, *pid, 0, 0);
    for (size_t before = 0; before < pids->count;) {
        before = pids->count;
        vec_foreach (process, &running) {
            if (map_get(&listed, process->parent, 0) != NONE && map_get(&listed, process->pid, 0) == NONE) {
                map_set(&listed, process->pid, 0, 0);
                vec_push(pids, process->pid);
            }
        }
    }
    map_free(&listed);
    vec_free(&running);
}

bool process_is_anothers(int32_t pid)
{
    AUTO_FREE char *path = xprintf("/proc/%d/status", pid);
    struct stat status;
    return geteuid() != 0 && (stat(path, &status) != 0 || status.st_uid != geteuid());
}

int32_t process_own_pid(int32_t pid)
{
    AUTO_BUFFER text = {0};
    char *rest = process_read_entry(pid, "status", &text) ? buffer_string(&text) : NULL;
    for (char *line; rest && (line = text_next_line(&rest));)
        if (starts_with(line, "NSpid:\t"))
            return (int32_t)strtol(strrchr(line, '\t'), NULL, 10);
    return pid;
}
