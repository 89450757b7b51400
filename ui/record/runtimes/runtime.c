#include "ui/record/runtimes/runtime.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/text.h"
#include "ui/record/causes.h"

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
    if (path && file_read_whole(path, LONGEST_SCRIPT, &script) &&
        (!needs_interpreter_line || starts_with(buffer_string(&script), "#!")))
        buffer_printf(text, "%s\n", buffer_string(&script));
}

void command_add_scripts(const RecordOptions *options, const char *suffix, Buffer *text)
{
    for (size_t i = 1; i < options->command.count; i++)
        if (ends_with(options->command.items[i], suffix))
            add_script(options->command.items[i], false, text);
}

void command_text(const RecordOptions *options, Buffer *text)
{
    vec_foreach (word, &options->command)
        buffer_printf(text, "%s ", *word);
    AUTO_FREE char *program = options->command.count ? find_program(options->command.items[0]) : NULL;
    add_script(program, true, text);
    command_add_scripts(options, ".sh", text);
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

bool target_may_run(const RecordOptions *options, RuntimeKind runtime)
{
    static const char *const programs[] = {[RUNS_HOTSPOT] = "java,javac,mvn,mvnw,gradle,gradlew,ant,sbt,kotlinc",
                                           [RUNS_NODE] = "node,nodejs,npm,npx,yarn,pnpm",
                                           [RUNS_PYTHON] = "python,python3,python3.12,python3.13,python3.14"};
    AUTO_BUFFER text = {0};
    command_text(options, &text);
    bool may_run = programs[runtime] && text_names_program(buffer_string(&text), programs[runtime]);
    IndexVec pids = {0};
    pid_list_parse(options->pids, &pids);
    if (pids.count)
        process_add_descendants(&pids);
    vec_foreach (pid, &pids)
        may_run = may_run || runtime_of_process((int32_t)*pid) == runtime;
    vec_free(&pids);
    return may_run;
}
