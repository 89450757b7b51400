#include "ui/completions.h"

#include "base/text.h"
#include "ui/option_table.h"

static void add_choices(const Option *option, Buffer *text)
{
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        if (!text_equal(*choice, FIELD_PREFIX)) /* only the recording knows the names */
            buffer_printf(text, "%s%s", choice == option->choices ? "" : " ", *choice);
}

/* The commands that take an option, as the pattern of a `case`. The browser is ''. */
static void add_command_pattern(unsigned commands, Buffer *text)
{
    for (Command command = 0, listed = 0; command < COMMANDS; command++)
        if (commands & 1U << command)
            buffer_printf(text, "%s%s", listed++ ? " | " : "", command ? command_table[command].name : "''");
}

typedef void OptionWriter(const Option *option, Buffer *text);

/* One `case` for each set of commands. */
static void add_by_commands(const char *opening, OptionWriter *write, const char *closing, Buffer *text)
{
    for (unsigned commands = (1U << COMMANDS) - 1; commands; commands--) {
        size_t count = 0;
        vec_foreach (option, option_table()) {
            if (option->commands != commands)
                continue;
            if (!count++) {
                buffer_add(text, "    case $command in ");
                add_command_pattern(commands, text);
                buffer_add(text, opening);
            }
            write(option, text);
        }
        buffer_add(text, count ? closing : "");
    }
}

static void add_bash_name(const Option *option, Buffer *text)
{
    buffer_printf(text, "        --%s\n", option->name);
}

static void add_bash_values(Buffer *text)
{
    vec_foreach (option, option_table()) {
        if (!option->argument)
            continue;
        buffer_printf(text, option->letter ? "    -%c | " : "    ", option->letter);
        buffer_printf(text, "--%s) offer=(", option->name);
        if (list_contains("FILE,DIR", option->argument)) {
            buffer_add(text, *option->argument == 'F' ? "-f) ;;\n" : "-d) ;;\n");
            continue;
        }
        buffer_add(text, "-W '");
        add_choices(option, text);
        buffer_add(text, "') ;;\n");
    }
}

static void add_bash(Buffer *text)
{
    buffer_add(text, "# shellcheck shell=bash\n# Written by `cgbrowse --completion bash`.\n\n_cgbrowse() {\n"
                     "    local current=$2 previous=$3 command='' word offer options=() commands='");
    for (Command command = 1; command < COMMANDS; command++)
        buffer_printf(text, "%s%s", command > 1 ? " " : "", command_table[command].name);
    buffer_add(text, "'\n"
                     "    # bash parts --order=caller into three words.\n"
                     "    [[ $current == = ]] && current=''\n"
                     "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                     "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
                     "        [[ -z $command && \" $commands \" == *\" $word \"* ]] && command=$word\n"
                     "    done\n");
    add_by_commands(") options+=(\n", add_bash_name, "    ) ;; esac\n", text);
    buffer_add(text, "    case $previous in\n");
    add_bash_values(text);
    buffer_add(text, "    *)\n"
                     "        if [[ $current == -* ]]; then\n"
                     "            offer=(-W \"${options[*]}\")\n"
                     "        elif [[ $command ]]; then\n"
                     "            offer=(-f)\n"
                     "        else\n"
                     "            offer=(-f -W \"$commands\")\n"
                     "        fi\n"
                     "        ;;\n"
                     "    esac\n"
                     "    mapfile -t COMPREPLY < <(compgen \"${offer[@]}\" -- \"$current\")\n"
                     "}\n\ncomplete -o filenames -F _cgbrowse cgbrowse\n");
}

/* Inside single quotes, and inside the brackets of a specification. */
static void add_zsh_help(const char *help, Buffer *text)
{
    for (; *help; help++)
        buffer_printf(text, *help == '\'' ? "'\\%c'" : strchr("[]:", *help) ? "\\%c" : "%c", *help);
}

static void add_zsh_spec(const Option *option, Buffer *text)
{
    buffer_add(text, "        ");
    if (option->letter)
        buffer_printf(text, "'(-%c --%s)'{-%c%s,--%s%s}'[", option->letter, option->name, option->letter,
                      option->argument ? "+" : "", option->name, option->argument ? "=" : "");
    else
        buffer_printf(text, "'%s--%s%s[", option->may_repeat ? "*" : "", option->name, option->argument ? "=" : "");
    add_zsh_help(option->help, text);
    buffer_add(text, "]");
    if (option->choices && option->argument) {
        bool is_list = !strchr(option->argument, '|') && !text_equal(option->argument, "NAME");
        buffer_printf(text, ":%s:%s", option->name, is_list ? "_sequence compadd - " : "(");
        add_choices(option, text);
        buffer_add(text, is_list ? "" : ")");
    } else if (option->argument) {
        buffer_printf(text, ":%s:%s", option->argument,
                      text_equal(option->argument, "FILE")  ? "_files"
                      : text_equal(option->argument, "DIR") ? "_files -/"
                                                            : " ");
    }
    buffer_add(text, "'\n");
}

static void add_zsh(Buffer *text)
{
    buffer_add(text, "#compdef cgbrowse\n# Written by `cgbrowse --completion zsh`.\n\nlocal -a commands names given "
                     "specs\ncommands=(\n");
    for (Command command = 1; command < COMMANDS; command++) {
        buffer_printf(text, "  '%s:", command_table[command].name);
        add_zsh_help(command_table[command].help, text);
        buffer_add(text, "'\n");
    }
    buffer_add(
        text,
        ")\nnames=(${commands%%:*})\ngiven=(${words:*names})\nlocal command=$given[1] # empty for the browser\n\n");
    add_by_commands(") specs+=(\n", add_zsh_spec, "    ) ;; esac\n", text);
    buffer_add(text, "\n_arguments -s -S $specs '1: :{_describe command commands; _files}' '*:recording:_files'\n");
}

void completion_script(Shell shell, Buffer *text)
{
    (shell == SHELL_BASH ? add_bash : add_zsh)(text);
}
