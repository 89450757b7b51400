# shellcheck shell=bash
# Written by `cgbrowse --completion bash`.

_cgbrowse() {
    local current=$2 previous=$3 command='' word offer options=() commands='report annotate script export diff spans doctor archive record top'
    # bash parts --order=caller into three words.
    [[ $current == = ]] && current=''
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -z $command && " $commands " == *" $word "* ]] && command=$word
    done
    case $command in '' | report | annotate | script | export | diff | spans | doctor | archive | record | top) options+=(
        --stitch
        --symfs
        --kallsyms
        --vmlinux
        --buildid-dir
        --debug-dir
        --source-map
        --no-debuginfod
        --force
        --jobs
        --completion
        --help
        --version
    ) ;; esac
    case $command in '' | report | annotate | script | export | diff | spans | doctor | record | top) options+=(
        --comm
        --pid
        --tid
        --time
        --spans
        --idle-in
        --slowest
        --span
        --state
        --no-idle
    ) ;; esac
    case $command in '' | report | annotate | script | export | diff | doctor | record | top) options+=(
        --order
        --max-stack
        --no-inline
        --inline
        --my-code
        --my-code-path
        --hide
        --prune
        --root
        --group-by
        --join-instances
        --split-by
        --fold-recursion
        --call-graph
        --children
        --no-children
        --percentage
        --dso
        --dsos
        --dso-mode
        --no-kernel
        --symbol
        --focus
        --drop
        --cpu
        --vs-rest
        --waiting-in
        --wait-ids
        --event
    ) ;; esac
    case $command in '' | report | annotate | export | diff | record | top) options+=(
        --weight
    ) ;; esac
    case $command in '' | report | annotate | diff | record | top) options+=(
        --wait-frames
        --depth
        --events
        --ratio
        --sort
        --percent-limit
    ) ;; esac
    case $command in '' | diff | record | top) options+=(
        --view
        --select
        --full-names
        --percent-of-parent
    ) ;; esac
    case $command in record | top) options+=(
        --attach
        --all-cpus
        --waits
        --ptrace
        --no-setup
        --perf-event
        --freq
        --duration
    ) ;; esac
    case $command in '' | top) options+=(
        --window
    ) ;; esac
    case $command in report | annotate | script | export | diff | spans | doctor | archive | record) options+=(
        --output
    ) ;; esac
    case $command in '' | report | diff | record) options+=(
        --stdio
    ) ;; esac
    case $command in '' | report | annotate | script | export | diff | spans | doctor | archive) options+=(
        --input
    ) ;; esac
    case $command in '' | report | annotate | script | export | spans | doctor | archive) options+=(
        --demo
    ) ;; esac
    case $command in archive) options+=(
        --no-source
    ) ;; esac
    case $command in report | script | diff | spans) options+=(
        --json
    ) ;; esac
    case $command in export | diff) options+=(
        --vs
    ) ;; esac
    case $command in '' | report | script | diff) options+=(
        --srcline
    ) ;; esac
    case $command in '' | report | diff) options+=(
        --tree
        --show-nr-samples
    ) ;; esac
    case $command in diff) options+=(
        --fail-above
    ) ;; esac
    case $command in export) options+=(
        --format
    ) ;; esac
    case $command in script) options+=(
        --address
    ) ;; esac
    case $command in annotate) options+=(
        --assembly
    ) ;; esac
    case $previous in
    --order) offer=(-W 'callee caller') ;;
    --max-stack) offer=(-W '') ;;
    --my-code-path) offer=(-W '') ;;
    --hide) offer=(-W '') ;;
    --prune) offer=(-W '') ;;
    --root) offer=(-W '') ;;
    --group-by) offer=(-W 'function line address file dso') ;;
    --split-by) offer=(-W 'none comm process thread cpu state run') ;;
    --depth) offer=(-W '') ;;
    -g | --call-graph) offer=(-W 'graph fractal flat folded none callee caller') ;;
    --events) offer=(-W '') ;;
    --ratio) offer=(-W '') ;;
    --weight) offer=(-W 'period samples') ;;
    --sort) offer=(-W 'self total name change magnitude ratio') ;;
    --percent-limit) offer=(-W '') ;;
    --percentage) offer=(-W 'absolute relative') ;;
    --dso) offer=(-W '') ;;
    --dsos) offer=(-W '') ;;
    --dso-mode) offer=(-W 'leaf stack frames') ;;
    --symbol) offer=(-W '') ;;
    --focus) offer=(-W '') ;;
    --drop) offer=(-W '') ;;
    --comm) offer=(-W '') ;;
    --pid) offer=(-W '') ;;
    --tid) offer=(-W '') ;;
    --cpu) offer=(-W '') ;;
    --time) offer=(-W '') ;;
    --spans) offer=(-W '') ;;
    --idle-in) offer=(-W '') ;;
    --slowest) offer=(-W '') ;;
    --span) offer=(-W '') ;;
    --state) offer=(-W 'running blocked preempted') ;;
    --waiting-in) offer=(-W '') ;;
    --wait-ids) offer=(-W '') ;;
    --event) offer=(-W '') ;;
    -i | --input) offer=(-f) ;;
    --symfs) offer=(-d) ;;
    --kallsyms) offer=(-f) ;;
    --vmlinux) offer=(-f) ;;
    --buildid-dir) offer=(-d) ;;
    --debug-dir) offer=(-d) ;;
    --source-map) offer=(-W '') ;;
    -j | --jobs) offer=(-W '') ;;
    --view) offer=(-W 'tree neighbours flame threads dsos samples spans chart heatmap source assembly info help') ;;
    --select) offer=(-W '') ;;
    --window) offer=(-W '') ;;
    -p | --attach) offer=(-W '') ;;
    -e | --perf-event) offer=(-W '') ;;
    -F | --freq) offer=(-W '') ;;
    -d | --duration) offer=(-W '') ;;
    --address) offer=(-W 'runtime elf offset') ;;
    --fail-above) offer=(-W '') ;;
    --format) offer=(-W 'folded pprof speedscope svg') ;;
    -o | --output) offer=(-f) ;;
    --completion) offer=(-W 'bash zsh') ;;
    *)
        if [[ $current == -* ]]; then
            offer=(-W "${options[*]}")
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
