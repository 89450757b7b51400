#include "ui/record/runtimes/runtime.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/text.h"
#include "ui/record/causes.h"

#include <unistd.h>

enum { LONGEST_ENTRY = 64 << 20, LONGEST_SCRIPT = 64 << 10 };

bool process_read_words(int32_t pid, const char *name, Buffer *text)
{
    AUTO_FREE char *path = xprintf("/proc/%d/%s", pid, name);
    bool good = file_read_whole(path, LONGEST_ENTRY, text);
    vec_foreach (byte, text)
        *byte = (char)(*byte ? *byte : ' ');
    return good;
}

/* OpenJ9 has a libjvm.so too, which it loads before its own libraries. */
RuntimeKind runtime_of_process(int32_t pid)
{
    static const struct {
        const char *file;
        RuntimeKind runtime;
    } signs[] = {{"/libj9", RUNS_OPENJ9}, {"/libjvm.so", RUNS_HOTSPOT}, {"/libnode.so", RUNS_NODE},
                 {"/node\n", RUNS_NODE},  {"/nodejs\n", RUNS_NODE},     {"/libpython3", RUNS_PYTHON},
                 {"bin/node", RUNS_NODE}, {"/python3", RUNS_PYTHON},    {"/python\n", RUNS_PYTHON}};
    AUTO_BUFFER maps = {0};
    process_read_words(pid, "maps", &maps);
    for (size_t i = 0; i < ARRAY_LENGTH(signs); i++)
        if (strstr(buffer_string(&maps), signs[i].file))
            return signs[i].runtime;
    return RUNS_NONE;
}

static void add_script(const char *path, bool needs_interpreter_line, Buffer *text)
{
    AUTO_BUFFER script = {0};
    vec_reserve(&script, LONGEST_SCRIPT);
    int fd = path ? file_open_regular(path) : -1;
    const ssize_t size = fd >= 0 ? file_read_at(fd, script.items, LONGEST_SCRIPT, 0) : 0;
    script.count = (size_t)MAX(size, 0);
    if (fd >= 0)
        close(fd);
    if (!needs_interpreter_line || starts_with(buffer_string(&script), "#!"))
        buffer_printf(text, "%s\n", buffer_string(&script));
}

void command_text(const RecordOptions *options, Buffer *text)
{
    vec_foreach (word, &options->command)
        buffer_printf(text, "%s ", *word);
    AUTO_FREE char *program = options->command.count ? find_program(options->command.items[0]) : NULL;
    add_script(program, true, text);
    for (size_t i = 1; i < options->command.count; i++) {
        const char *word = options->command.items[i];
        if (ends_with(word, ".sh") || list_contains(SHELLS, path_base(options->command.items[i - 1])))
            add_script(word, false, text);
    }
}

bool text_names_program(const char *text, const char *programs)
{
    static const char separators[] = " \t\r\n\"'`;&|(){}=";
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *word; (word = strsep(&rest, separators));)
        if (*word && list_contains(programs, path_base(word)))
            return true;
    return false;
}

bool command_may_run(const RecordOptions *options, RuntimeKind runtime)
{
    static const char *const programs[RUNTIME_KINDS] = {[RUNS_HOTSPOT] =
                                                            "java,javac,mvn,mvnw,gradle,gradlew,ant,sbt,kotlinc",
                                                        [RUNS_NODE] = "node,nodejs,npm,npx,yarn,pnpm"};
    AUTO_BUFFER text = {0};
    command_text(options, &text);
    return programs[runtime] && text_names_program(buffer_string(&text), programs[runtime]);
}

bool target_may_run(const RecordOptions *options, RuntimeKind runtime)
{
    bool may_run = command_may_run(options, runtime);
    IndexVec pids = {0};
    pid_list_parse(options->pids, &pids);
    if (pids.count)
        process_add_descendants(&pids);
    vec_foreach (pid, &pids)
        may_run = may_run || runtime_of_process((int32_t)*pid) == runtime;
    vec_free(&pids);
    return may_run;
}
