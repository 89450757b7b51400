# shellcheck shell=bash
# What the scripts share: installing packages, and building. It leaves stdin and stdout to the caller.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath -m "${CGBROWSE_BUILD:-$project/build}")

say() {
    echo "${0##*/}: $*" >&2
}

usage() {
    sed -n 's/^# usage:/usage:/p' "$0" >&2
    exit 2
}

is_present() {
    case $1 in
    /*) [[ -e $1 ]] ;;
    *.h) printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CC:-cc}" -E - ;;
    *.a | *.so) [[ $("${CC:-cc}" -print-file-name="$1") == /* ]] ;;
    *) command -v "$1" ;;
    esac &>/dev/null
}

package_manager() {
    local manager
    for manager in apt-get dnf zypper; do
        if is_present "$manager"; then
            echo "$manager"
            return
        fi
    done
}

# install_packages PACKAGE...
install_packages() {
    local manager as_root=()
    manager=$(package_manager)
    ((EUID == 0)) || as_root=(sudo)
    say "installing with ${as_root[*]:+sudo }$manager: $*"
    case $manager in
    apt-get)
        # One broken source fails the update, yet the others may well have our packages.
        "${as_root[@]}" apt-get -qq update || true
        # apt installs nothing if one name is unknown, as libdebuginfod-dev is on Ubuntu 20.04.
        local package known=()
        for package; do
            if apt-cache show "$package" &>/dev/null; then known+=("$package"); else say "apt has no $package"; fi
        done
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get -qq -o DPkg::Lock::Timeout=600 install --no-install-recommends "${known[@]}"
        ;;
    dnf) "${as_root[@]}" dnf -y --setopt=strict=0 install "$@" ;;
    zypper) "${as_root[@]}" zypper --non-interactive --ignore-unknown install --no-recommends "$@" ;;
    esac </dev/null >&2
}

# missing_packages GROUP...: see packages.txt.
missing_packages() {
    local manager group probe apt dnf zypper package
    manager=$(package_manager)
    while read -r group probe apt dnf zypper; do
        case $manager in
        apt-get) package=$apt ;;
        dnf) package=$dnf ;;
        zypper) package=$zypper ;;
        *) package=- ;;
        esac
        if [[ " $* " == *" $group "* && $package != - ]] && ! is_present "$probe"; then
            echo "$package"
        fi
    done < <(grep '^[a-z]' "$project/scripts/lib/packages.txt")
}

# install_missing GROUP...: some packages are optional, so a failure is left for CMake to judge.
install_missing() {
    local missing
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} == 0)) || install_packages "${missing[@]}" || say "could not install them; trying without"
}

find_python() {
    local name
    for name in "${PYTHON:-python3}" python3.{14..9}; do
        "$name" -c 'import sys; sys.exit(sys.version_info < (3, 9))' &>/dev/null && echo "$name" && return
    done
    return 1
}

# Prints the command of a Python that is new enough, which it installs beside the system's own if it must.
provide_python() {
    local package
    find_python && return
    for package in $(missing_packages python); do
        install_packages "$package" && find_python && return
    done
    say "Python 3.9 or later is needed; install it, or name it in PYTHON"
    return 1
}

# configure [CMAKE OPTION]...
configure() {
    local command=(cmake -S "$project" -B "$build" --log-level=WARNING "$@")
    if [[ -e $build/CMakeCache.txt ]]; then
        "${command[@]}" &>/dev/null && return
        say "$build no longer configures, as after a move or a change of compiler; starting afresh"
        rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles"
    fi
    "${command[@]}" >&2
} </dev/null

# compile [TARGET]
compile() {
    cmake --build "$build" --parallel "$(nproc)" --target "${1:-all}" </dev/null >&2
}
