#include "ui/record/runtimes/setup.h"

#include "base/file.h"
#include "base/text.h"
#include "model/load/file_kind.h"
#include "ui/output_files.h"
#include "ui/record/causes.h"
#include "ui/record/runtimes/runtime.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern const char node_preload[];

#define NODES "node,nodejs"

/* With these Node would not start, may not read our script, or would put it into a snapshot. */
static const char *const refused_flags[] = {
    "--jitless",        "--permission",   "--experimental-permission", "--experimental-policy",
    "--build-snapshot", "--snapshot-blob"};

bool node_is_asked_for_log(const char *words)
{
    static const char *const flags[] = {"prof ",        "prof-",     "log ",         "logfile",      "log-all",
                                        "log-code",     "log-deopt", "log-feedback", "log-function", "log-ic",
                                        "log-internal", "log-maps",  "log-source",   "log-timer"};
    AUTO_FREE char *text = xprintf("%s ", words);
    for (char *underscore = text; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    for (const char *at = text; (at = strstr(at, " --")); at++)
        for (size_t i = 0; i < ARRAY_LENGTH(flags); i++)
            if (starts_with(at + strlen(" --"), flags[i]))
                return true;
    return false;
}

static bool is_read_only(const char *folder)
{
    return is_directory(folder) &&
           (access(folder, W_OK) != 0 || starts_with(folder, "/proc") || starts_with(folder, "/sys"));
}

/* Whether the command's program is one of those, or a script for one. */
static bool is_run_by(const RecordOptions *options, const char *programs)
{
    enum { LONGEST_LINE = 256 };
    AUTO_FREE char *program = find_program(options->command.items[0]);
    char line[LONGEST_LINE + 1] = "";
    int fd = program ? file_open_regular(program) : -1;
    if (fd >= 0) {
        file_read_at(fd, line, LONGEST_LINE, 0);
        close(fd);
    }
    line[strcspn(line, "\n")] = '\0';
    return text_names_program(starts_with(line, "#!") ? line + strlen("#!") : options->command.items[0], programs);
}

/* A script that computes where it goes is trusted only to go to its own folder. */
static bool may_go_to_read_only_folder(const RecordOptions *options, const char *text)
{
    AUTO_FREE char *program = find_program(options->command.items[0]), *real = program ? realpath(program, NULL) : NULL,
                   *home = path_directory(real ? real : "."), *copy = xstrdup(text);
    const bool finds_home = strstr(text, "$0") || strstr(text, "${0") || strstr(text, "BASH_SOURCE");
    bool may = false, follows_cd = false;
    for (char *rest = copy, *word; !may && (word = strsep(&rest, " \t\r\n\"';&|()"));) {
        if (!*word || text_equal(word, "--"))
            continue;
        may = follows_cd && (strpbrk(word, "$`") ? !finds_home || is_read_only(home) : is_read_only(word));
        follows_cd = list_contains("cd,pushd,-C,--chdir", word);
    }
    return may;
}

/* From the first Node on, our script sees to that. Before it, only what the command's text shows can be judged. */
static bool surely_works_in_writable_folder(const RecordOptions *options, const char *text)
{
    static const char launchers[] = SHELLS ",env,time,timeout,nice,ionice,chrt,taskset,numactl,nohup,setsid,stdbuf",
                      changers[] = "su,sudo,runuser,setpriv,gosu,su-exec,chroot,bwrap,firejail,unshare,nsenter";
    AUTO_FREE char *here = realpath(".", NULL);
    return here && !is_read_only(here) &&
           (is_run_by(options, NODES) || (is_run_by(options, launchers) && !text_names_program(text, changers) &&
                                          !may_go_to_read_only_folder(options, text)));
}

static bool is_node(const char *program)
{
    return list_contains(NODES, path_base(program));
}

/* Node does not start with an option that it does not take. A script in its place could do anything, and is not tried.
 */
static bool node_takes(const RecordOptions *options, char *variable)
{
    AUTO_FREE char *node = find_program(is_node(options->command.items[0]) ? options->command.items[0] : "node");
    if (!node || file_kind(node) != KIND_ELF)
        return true;
    char env[] = "env", version[] = "--version", *words[] = {env, variable, node, version, NULL};
    posix_spawn_file_actions_t silence;
    posix_spawn_file_actions_init(&silence);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&silence, fd, "/dev/null", O_RDWR, 0);
    pid_t trial;
    int status = 0;
    if (posix_spawnp(&trial, env, &silence, NULL, words, environ) == 0)
        waitpid(trial, &status, 0);
    posix_spawn_file_actions_destroy(&silence);
    return !status;
}

static void define_list(Buffer *script, const char *name, const char *const *words, size_t count)
{
    buffer_printf(script, "const %s = [", name);
    for (size_t i = 0; i < count; i++)
        buffer_printf(script, "\"%s\", ", words[i]);
    buffer_add(script, "];\n");
}

/* Makes the script, and the words that load it and set the flags. Its path needs no quotes in any language. */
static bool prepare_words(RuntimeSetup *setup, const char *const *flags, size_t count)
{
    if (!(setup->folder = output_create_temporary_folder("/tmp")))
        return false;
    /* What lies in such a folder does not count as the user's code. */
    AUTO_FREE char *modules = path_join(setup->folder, "node_modules");
    const char *path = setup->script = path_join(modules, "cgbrowse.cjs");
    for (size_t i = 0; i < count; i++)
        vec_push(&setup->arguments, xstrdup(flags[i]));
    vec_push(&setup->arguments, xprintf("--require=%s", path));
    AUTO_BUFFER script = {0};
    define_list(&script, "added", (const char *const *)setup->arguments.items, setup->arguments.count);
    define_list(&script, "refused", refused_flags, ARRAY_LENGTH(refused_flags));
    buffer_printf(&script, "const nodes = \"" NODES "\".split(\",\");\n%s", node_preload);
    int fd = output_create_folder(modules) ? output_create(path) : -1;
    const bool good = fd >= 0 && file_write_all(fd, script.items, script.count);
    if (fd >= 0)
        close(fd);
    return good;
}

/* Ours come first, so that our script has hidden them before any of the user's runs. */
static void move_words_to_variable(RuntimeSetup *setup)
{
    AUTO_BUFFER variable = {0};
    vec_foreach (word, &setup->arguments) {
        buffer_printf(&variable, "%s%s", variable.count ? " " : "NODE_OPTIONS=", *word);
        free(*word);
    }
    setup->arguments.count = 0;
    if (setup->users_options)
        buffer_printf(&variable, " %s", setup->users_options);
    setup->variable = xstrdup(buffer_string(&variable));
}

/* These flags make V8 open a log in its working folder, and print it on standard output if it cannot. NODE_OPTIONS does
 * not take the flags that send the log elsewhere: "+" is a temporary file, and V8 refuses /dev/null. Returns why Node
 * is not set up, or NULL. */
static const char *set_up_node(RuntimeSetup *setup, const RecordOptions *options, const char *text)
{
    static const char *const for_dump[] = {"--perf-prof", "--interpreted-frames-native-stack"},
                             *const for_map[] = {"--perf-basic-prof", "--interpreted-frames-native-stack",
                                                 "--no-logfile-per-isolate", "--logfile=+"};
    static const char no_script[] = "Node is not set up, as /tmp cannot be written";
    for (size_t i = 0; i < ARRAY_LENGTH(refused_flags); i++)
        if (strstr(text, refused_flags[i]) || (setup->users_options && strstr(setup->users_options, refused_flags[i])))
            return "Node is not set up, as one of its own options does not go with that";
    if (surely_works_in_writable_folder(options, text)) {
        if (!prepare_words(setup, for_dump, ARRAY_LENGTH(for_dump)))
            return no_script;
        move_words_to_variable(setup);
        return node_takes(options, setup->variable) ? NULL
                                                    : "this Node is too old to be set up: run `node --perf-prof`";
    }
    if (!is_node(options->command.items[0]) || node_is_asked_for_log(text))
        return "JavaScript gets no names, as Node may start in a folder that it cannot write: run `node "
               "--perf-basic-prof --no-logfile-per-isolate --logfile=+`";
    return prepare_words(setup, for_map, ARRAY_LENGTH(for_map)) ? NULL : no_script;
}

RuntimeSetup runtime_setup_choose(const RecordOptions *options, Warnings *notes)
{
    RuntimeSetup setup = {.users_options = getenv("NODE_OPTIONS"),
                          .expects_jvm = command_may_run(options, RUNS_HOTSPOT)};
    if (options->no_setup || !command_may_run(options, RUNS_NODE))
        return setup;
    AUTO_BUFFER text = {0};
    command_text(options, &text);
    const char *problem = set_up_node(&setup, options, buffer_string(&text));
    if (problem) {
        warnings_add(notes, "%s", problem);
        runtime_setup_remove_files(&setup);
        runtime_setup_free(&setup);
    }
    return setup;
}

void runtime_setup_remove_files(const RuntimeSetup *setup)
{
    if (setup->folder)
        output_remove_folder(setup->folder);
}

void runtime_setup_free(RuntimeSetup *setup)
{
    vec_foreach (word, &setup->arguments)
        free(*word);
    vec_free(&setup->arguments);
    free(setup->variable);
    free(setup->folder);
    free(setup->script);
    setup->variable = setup->folder = setup->script = NULL;
}
