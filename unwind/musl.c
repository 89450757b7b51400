#include "unwind/musl.h"

#include "unwind/guess.h"

/* They pass the result straight on to exit, which even a stripped library has a name for. */
static bool exits_next(const Arch *arch, const RawLocation *location)
{
    enum { REACH = 24 };
    DsoFiles *files = location->dso->files;
    for (uint64_t end = location->address + 2; end <= location->address + REACH; end++) {
        Call call = arch->call_before(files->file, end);
        if (call.kind == CALL_DIRECT)
            return is_named(files, call.target, "exit,pthread_exit,__pthread_exit");
    }
    return false;
}

/* Without any names, the next return address on the stack tells: it is in the program's entry, or just after the system
 * call that made the thread. */
static bool is_called_by_root(const StackWalk *walk, const RawLocation *location)
{
    enum { MOST_WORDS = 16, ENTRY_BYTES = 32, CLONE_BYTES = 16 };
    const Arch *arch = walk->arch;
    const ElfFile *file = location->dso->files->file;
    uint64_t slot = walk->registers.values[arch->sp], word, within;
    for (int i = 0; i < MOST_WORDS && dump_read(&walk->dump, slot, &word); i++, slot += arch->word_size) {
        if (judge_caller(walk, word, location) == CALLER_IMPOSSIBLE)
            continue;
        if (machine_locate(walk->unwinder->machine, walk->space, false, word, &within) != location->dso)
            return false;
        return within - file->header.e_entry <= ENTRY_BYTES || (arch->call_before(file, within).kind == CALL_INDIRECT &&
                                                                follows_system_call(arch, file, within, CLONE_BYTES));
    }
    return false;
}

bool is_start_in_musl(const StackWalk *walk, const RawLocation *location)
{
    DsoFiles *files = location->dso->files;
    if (walk->arch->call_before(files->file, location->address + 1).kind != CALL_INDIRECT)
        return false;
    if (dso_symbol(files, location->address))
        return is_named(files, location->address, "libc_start_main_stage2,__libc_start_main,start,start_c11") &&
               exits_next(walk->arch, location);
    return exits_next(walk->arch, location) || (walk->arch->link == NO_SLOT && is_called_by_root(walk, location));
}
