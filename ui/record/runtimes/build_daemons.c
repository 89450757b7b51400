#include "ui/record/runtimes/build_daemons.h"

#include "base/processes.h"
#include "ui/record/runtimes/runtime.h"

#include <unistd.h>

static const struct {
    const char *name, *clients, *main_class;
} daemons[] = {{"Gradle", "gradle,gradlew", " org.gradle.launcher.daemon.bootstrap.GradleDaemon"},
               {"Kotlin", "gradle,gradlew", " org.jetbrains.kotlin.daemon.KotlinCompileDaemon"},
               {"Maven", "mvnd", " org.mvndaemon.mvnd.common.MavenDaemon"}};

void build_daemons_note(const RecordOptions *options, Warnings *notes)
{
    AUTO_BUFFER text = {0};
    command_text(options, &text);
    for (size_t i = 0; i < ARRAY_LENGTH(daemons) && !options->all_cpus; i++) {
        IndexVec pids = {0};
        if (text_names_program(buffer_string(&text), daemons[i].clients))
            process_list_all(&pids);
        vec_foreach (pid, &pids) {
            AUTO_BUFFER words = {0};
            if (process_owner((int32_t)*pid) == geteuid() && process_read_words((int32_t)*pid, "cmdline", &words) &&
                strstr(buffer_string(&words), daemons[i].main_class))
                warnings_add(notes, "a %s daemon runs already; for its work: cgbrowse record -p %u", daemons[i].name,
                             *pid);
        }
        vec_free(&pids);
    }
}
