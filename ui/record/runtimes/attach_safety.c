#include "ui/record/runtimes/attach_safety.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/text.h"
#include "ui/record/runtimes/runtime.h"

#include <signal.h>

enum { LONGEST_FILE = 4 << 20 };

static bool status_has_quit(const char *status, const char *mask)
{
    const char *line = strstr(status, mask);
    return line && (strtoull(line + strlen(mask), NULL, 16) >> (SIGQUIT - 1) & 1);
}

bool attach_signal_is_pending(int32_t pid)
{
    AUTO_BUFFER status = {0};
    return process_read_words(pid, "status", &status) && status_has_quit(buffer_string(&status), "\nShdPnd:");
}

static bool takes_signal(int32_t pid)
{
    AUTO_BUFFER status = {0};
    return process_read_words(pid, "status", &status) && status_has_quit(buffer_string(&status), "\nSigCgt:") &&
           !strstr(buffer_string(&status), "\nState:\tT") && !strstr(buffer_string(&status), "\nState:\tt");
}

bool jvm_has_thread(int32_t pid, const char *name)
{
    IndexVec tids = {0};
    process_list_threads(pid, &tids);
    bool has = false;
    vec_foreach (tid, &tids) {
        AUTO_BUFFER comm = {0};
        has = has || (process_read_entry((int32_t)*tid, "comm", &comm) && starts_with(buffer_string(&comm), name));
    }
    vec_free(&tids);
    return has;
}

/* HotSpot's counters, which it maps from /tmp/hsperfdata_USER/PID. */
static bool read_counters(int32_t pid, const char *tmp, Buffer *counters)
{
    AUTO_BUFFER maps = {0};
    process_read_words(pid, "maps", &maps);
    AUTO_FREE char *own_name = xprintf("/%d", process_own_pid(pid));
    for (char *rest = buffer_string(&maps), *line; (line = text_next_line(&rest));) {
        const char *name = strstr(line, "/hsperfdata_");
        AUTO_FREE char *path = name && ends_with(name, own_name) ? xprintf("%s%s", tmp, name) : NULL;
        if (path)
            return file_read_whole(path, LONGEST_FILE, counters);
    }
    return false;
}

/* A counter's name follows a header, which ends with the offset of its value from the header's start. */
static bool counter_value(const Buffer *counters, const char *name, void *value, size_t size)
{
    enum { HEADER = 20 };
    const char *at = counters->count > HEADER
                         ? memmem(counters->items + HEADER, counters->count - HEADER, name, strlen(name) + 1)
                         : NULL;
    if (!at)
        return false;
    uint32_t offset;
    memcpy(&offset, at - sizeof offset, sizeof offset);
    uint64_t start = (uint64_t)(at - counters->items) - HEADER + offset;
    if (start + size > counters->count)
        return false;
    memcpy(value, counters->items + start, size);
    return true;
}

/* vmInitDoneTime would be too early: JFR's commands come after it. */
static bool counts_its_start(const Buffer *counters)
{
    uint64_t started = 0;
    return counter_value(counters, "sun.rt.createVmEndTime", &started, sizeof started) && started;
}

static AttachSafety judge_counters(const Buffer *counters)
{
    char attaches = 0;
    if (!counts_its_start(counters))
        return ATTACH_NOT_YET;
    if (!counter_value(counters, "sun.rt.jvmCapabilities", &attaches, sizeof attaches))
        return ATTACH_IN_DOUBT;
    return attaches == '1' ? ATTACH_SAFE : ATTACH_DISABLED;
}

/* By the last thread that a start makes. That was the service thread until there was one to deflate monitors. */
static bool has_started_up(int32_t pid)
{
    return jvm_has_thread(pid, "Notification Th") ||
           (jvm_has_thread(pid, "Service Thread") && !jvm_has_thread(pid, "Monitor Deflati"));
}

/* Without counters only the options tell, and those can be seen only if the usual launcher has them from no file. */
static AttachSafety judge_options(int32_t pid)
{
    AUTO_BUFFER options = {0};
    if (!has_started_up(pid))
        return ATTACH_NOT_YET;
    bool is_known = process_read_words(pid, "comm", &options) && text_equal(buffer_string(&options), "java\n") &&
                    process_read_words(pid, "cmdline", &options) && process_read_words(pid, "environ", &options);
    const char *text = buffer_string(&options);
    if (strstr(text, "+DisableAttachMechanism"))
        return ATTACH_DISABLED;
    bool has_file = strstr(text, " @") || strstr(text, "OPTIONS=@") || strstr(text, "-XX:Flags=") ||
                    strstr(text, "-XX:VMOptionsFile=") || strstr(text, "+ReadVMOptionsFile");
    return is_known && !has_file ? ATTACH_SAFE : ATTACH_IN_DOUBT;
}

/* Old JVMs do not name their threads, and then nothing tells. */
bool jvm_is_starting(int32_t pid, const char *tmp)
{
    AUTO_BUFFER counters = {0};
    return read_counters(pid, tmp, &counters) ? !counts_its_start(&counters)
                                              : jvm_has_thread(pid, "VM Thread") && !has_started_up(pid);
}

AttachSafety attach_safety(int32_t pid, const char *tmp)
{
    AUTO_BUFFER counters = {0};
    AttachSafety safety = read_counters(pid, tmp, &counters) ? judge_counters(&counters) : judge_options(pid);
    /* Its listener may be about to open the socket. If a cleaner of /tmp has removed that, a signal may not renew it.
     */
    if (safety == ATTACH_SAFE && jvm_has_thread(pid, "Attach Listener"))
        return ATTACH_SOCKET_LOST;
    return safety != ATTACH_SAFE || (runtime_of_process(pid) == RUNS_HOTSPOT && takes_signal(pid)) ? safety
                                                                                                   : ATTACH_NOT_YET;
}
