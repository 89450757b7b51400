#include "ui/record/runtimes/flight_recorder.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/text.h"
#include "model/load/record/runtime_folder.h"
#include "ui/output_files.h"
#include "ui/record/spawn.h"

#include <errno.h>
#include <glob.h>
#include <unistd.h>

/* JFR keeps its own objects on the program's heap. */
enum { SMALLEST_HEAP = 32 << 20 };

static void add_event(Buffer *text, const char *event, const char *setting, const char *value)
{
    buffer_printf(text,
                  "<event name=\"jdk.%s\"><setting name=\"enabled\">true</setting><setting name=\"stackTrace\">true"
                  "</setting><setting name=\"%s\">%s</setting></event>\n",
                  event, setting, value);
}

/* The JDK's own settings would also record the environment and the system properties. Each sample stops its thread for
 * a moment, which counts as a wait, so with waits there are fewer. */
static void describe_settings(bool records_waits, Buffer *text)
{
    static const char *const waits[] = {"JavaMonitorEnter", "JavaMonitorWait", "ThreadPark", "ThreadSleep"},
                             *const transfers[] = {"SocketRead", "SocketWrite", "FileRead", "FileWrite", "FileForce"};
    buffer_add(text,
               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<configuration version=\"2.0\" label=\"cgbrowse\">\n");
    add_event(text, "ExecutionSample", "period", records_waits ? "10 ms" : "4 ms");
    add_event(text, "NativeMethodSample", "period", "10 ms");
    add_event(text, "ActiveSetting", "threshold", "0 ms");
    for (size_t i = 0; i < ARRAY_LENGTH(waits) && records_waits; i++)
        add_event(text, waits[i], "threshold", "0 ms");
    for (size_t i = 0; i < ARRAY_LENGTH(transfers) && records_waits; i++)
        add_event(text, transfers[i], "threshold", "1 ms");
    if (records_waits)
        add_event(text, "ThreadDump", "period", "everyChunk");
    buffer_add(text, "</configuration>\n");
}

static bool make_folder(FlightRecorder *recorder, const Hotspot *jvm, bool records_waits)
{
    if (!(recorder->folder = output_create_temporary_folder(jvm->tmp)))
        return false;
    AUTO_FREE char *path = path_join(recorder->folder, "settings.jfc");
    AUTO_BUFFER text = {0};
    describe_settings(records_waits, &text);
    int fd = output_create(path);
    bool good = fd >= 0 && file_write_all(fd, text.items, text.count) && fchown(fd, jvm->owner, (gid_t)-1) == 0 &&
                lchown(recorder->folder, jvm->owner, (gid_t)-1) == 0;
    close_once(&fd);
    return good;
}

static bool fail_as_it_says(Buffer *answer, Error *error)
{
    char *rest = buffer_string(answer), *line = text_next_line(&rest);
    if (line && strstr(line, "jdk.jfr"))
        return fail(error, "its runtime lacks JFR; jlink it with --add-modules jdk.jfr");
    return line && *line ? fail(error, "JFR does not start: %s", line) : fail(error, "it does not answer");
}

/* Where JFR is in use already, its options are the user's. */
bool flight_recorder_start(FlightRecorder *recorder, const Hotspot *jvm, FlightOptions options, Error *error)
{
    static const char heap_flag[] = "-XX:MaxHeapSize=";
    AUTO_BUFFER answer = {0};
    if (!hotspot_run(jvm, &answer, "VM.flags"))
        return jvm->owner == geteuid() ? fail_as_it_says(&answer, error)
                                       : fail(error, "it does not answer root; record as its own user");
    const char *heap = strstr(buffer_string(&answer), heap_flag);
    if (heap && strtoull(heap + strlen(heap_flag), NULL, 10) < SMALLEST_HEAP)
        return fail(error, "JFR could exhaust so small a heap; run it with -Xmx32m");
    bool is_in_use = strstr(buffer_string(&answer), "FlightRecord");
    if (!make_folder(recorder, jvm, options.records_waits))
        return fail(error, "its /tmp cannot be written: %s", strerror(errno));
    const char *name = path_base(recorder->folder);
    if (!is_in_use && options.is_ours) {
        hotspot_run(jvm, &answer, "JFR.configure stackdepth=1024 repositorypath=/tmp/%s", name);
    } else if (!is_in_use) {
        hotspot_run(jvm, &answer, "JFR.configure stackdepth=1024");
    }
    hotspot_run(jvm, &answer,
                "JFR.start name=%s settings=/tmp/%s/settings.jfc filename=/tmp/%s/all.jfr dumponexit=true", name, name,
                name);
    return strstr(buffer_string(&answer), "Started recording") || fail_as_it_says(&answer, error);
}

static bool keep_matching(const Hotspot *jvm, const char *folder, const char *pattern, KeptFiles *kept)
{
    AUTO_FREE char *full = path_join(folder, pattern);
    glob_t found = {0};
    glob(full, 0, NULL, &found);
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        AUTO_FREE char *name = runtime_folder_jfr_name(jvm->pid, count);
        int fd = hotspot_open_output(jvm, found.gl_pathv[i]);
        count += fd >= 0 && lseek(fd, 0, SEEK_END) > 0 && kept_files_copy(kept, fd, name);
        close_once(&fd);
    }
    globfree(&found);
    return count;
}

/* A JVM that was killed has not put its chunks together. */
bool flight_recorder_finish(FlightRecorder *recorder, const Hotspot *jvm, KeptFiles *kept)
{
    if (!recorder->folder)
        return false;
    AUTO_BUFFER answer = {0};
    const char *name = path_base(recorder->folder);
    if (!process_has_ended(jvm->pid))
        hotspot_run(jvm, &answer, "JFR.stop name=%s filename=/tmp/%s/all.jfr", name, name);
    bool has_any =
        keep_matching(jvm, recorder->folder, "all.jfr", kept) || keep_matching(jvm, recorder->folder, "*/*.jfr", kept);
    output_remove_folder(recorder->folder);
    free(recorder->folder);
    recorder->folder = NULL;
    return has_any;
}
