# shellcheck shell=bash
# bash completion for cgbrowse.

# The options that a command takes. The browser is "".
_cgbrowse_options() {
    echo --stitch --input --symfs --kallsyms --vmlinux --buildid-dir --debug-dir --source-map --no-debuginfod \
        --force --jobs --help --version
    [[ $1 == diff ]] || echo --demo
    [[ -z $1 ]] || echo --output
    [[ $1 == archive ]] || echo --order --call-graph --max-stack --inline --no-inline --group-by --fold-recursion \
        --children --no-children --percentage --dso --dsos --dso-mode --symbol --focus --drop --no-kernel --comm \
        --pid --tid --cpu --time --event
    case $1 in
    '' | report | diff) echo --depth --sort --percent-limit --stdio --tree --show-nr-samples --srcline ;;
    script) echo --srcline --address --json ;;
    export) echo --format --weight ;;
    archive) echo --no-source ;;
    esac
}

_cgbrowse() {
    local current=$2 previous=$3 commands='report script export diff doctor archive' command='' word offer
    # bash parts --order=caller into three words.
    [[ $current == = ]] && current=''
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -z $command && " $commands " == *" $word "* ]] && command=$word
    done

    case $previous in
    --order) offer=(-W 'callee caller') ;;
    -g | --call-graph) offer=(-W 'graph fractal flat folded none callee caller') ;;
    --group-by) offer=(-W 'function line address') ;;
    --sort) offer=(-W 'self total name change') ;;
    --percentage) offer=(-W 'absolute relative') ;;
    --dso-mode) offer=(-W 'leaf stack frames') ;;
    --address) offer=(-W 'runtime elf offset') ;;
    --format) offer=(-W 'folded pprof speedscope svg') ;;
    --weight) offer=(-W 'period samples') ;;
    --symfs | --buildid-dir | --debug-dir) offer=(-d) ;;
    -i | --input | -o | --output | --kallsyms | --vmlinux) offer=(-f) ;;
    --max-stack | --depth | --percent-limit | --dso | --dsos | --symbol | --focus | --drop | --comm | --pid | --tid | \
        --cpu | --time | --event | --source-map | -j | --jobs) offer=(-W '') ;;
    *)
        if [[ $current == -* ]]; then
            offer=(-W "$(_cgbrowse_options "$command")")
        elif [[ $command ]]; then
            offer=(-f)
        else
            offer=(-f -W "$commands")
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$current")
}

complete -o filenames -F _cgbrowse cgbrowse
