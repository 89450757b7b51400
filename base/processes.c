#include "base/processes.h"

#include "base/file.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

static bool read_entry(int32_t pid, const char *name, Buffer *text)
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
    line = after_words(line, 2);
    unsigned major = (unsigned)take_number(&line, 16), minor = (unsigned)take_number(&line, 16);
    mapping->key = (FileKey){makedev(major, minor), take_number(&line, 10), 0};
    snprintf(mapping->path, sizeof mapping->path, "%s", text_trim(line));
}

bool process_find_mapping(int32_t pid, uint64_t address, LiveMapping *mapping)
{
    AUTO_FREE char *path = pid == PROCESS_SELF ? xstrdup("/proc/self/maps") : xprintf("/proc/%d/maps", pid),
                   *line = NULL;
    int fd = file_open_regular(path);
    FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
    if (!list) {
        if (fd >= 0)
            close(fd);
        return false;
    }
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

WallTime process_start_time(int32_t pid)
{
    enum { WORDS_FROM_NAME = 20 };
    AUTO_BUFFER text = {0};
    char *name_end = read_entry(pid, "stat", &text) ? strrchr(buffer_string(&text), ')') : NULL;
    if (!name_end)
        return 0;
    int64_t ticks = strtoll(after_words(name_end, WORDS_FROM_NAME), NULL, 10);
    return clock_origin(CLOCK_BOOTTIME) + ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

int32_t process_own_pid(int32_t pid)
{
    AUTO_BUFFER text = {0};
    char *rest = read_entry(pid, "status", &text) ? buffer_string(&text) : NULL;
    for (char *line; rest && (line = text_next_line(&rest));)
        if (starts_with(line, "NSpid:\t"))
            return (int32_t)strtol(strrchr(line, '\t'), NULL, 10);
    return pid;
}
