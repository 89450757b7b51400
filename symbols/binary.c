#include "symbols/binary.h"

#include "base/file.h"
#include "base/limits.h"
#include "symbols/kernel.h"
#include "symbols/locate.h"
#include "symbols/plt.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

Binary *binary_new(const Binary *description)
{
    Binary *binary = xmemdup(description, sizeof *binary);
    pthread_mutexattr_t reentrant;
    pthread_mutexattr_init(&reentrant);
    pthread_mutexattr_settype(&reentrant, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&binary->lock, &reentrant);
    return binary;
}

void binary_free(Binary *binary)
{
    if (!binary)
        return;
    if (binary->eh_frame)
        dwarf_cfi_end(binary->eh_frame);
    for (size_t i = 0; i < ARRAY_LENGTH(binary->debug_frames); i++) {
        dwarf_handle_close(&binary->debug_frames[i].handle);
        dwarf_image_free(binary->debug_frames[i].image);
    }
    symbol_table_free(&binary->symbols);
    symbol_table_free(&binary->stubs);
    symbol_table_free(&binary->module_list);
    vec_free(&binary->module_symbols);
    vec_free(&binary->cfi_ranges);
    elf_file_close(binary->mini_debug_file);
    elf_file_close(binary->debug_file);
    elf_file_close(binary->file);
    paths_free(&binary->tried);
    free(binary->problem);
    pthread_mutex_destroy(&binary->lock);
    free(binary);
}

void binary_set_problem(Binary *binary, BinaryStatus status, char *problem)
{
    free(binary->problem);
    binary->status = status;
    binary->problem = problem;
}

const ElfFile *binary_open(Binary *binary)
{
    if (binary->is_open)
        return binary->file;
    pthread_mutex_lock(&binary->lock);
    if (!binary->is_open && (binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO))
        locate_binary(binary);
    else if (!binary->is_open && binary->kind == BINARY_KERNEL)
        kernel_open_vmlinux(binary);
    binary->is_open = true;
    pthread_mutex_unlock(&binary->lock);
    return binary->file;
}

void binary_seek_debug_file(Binary *binary)
{
    if (binary->sought_debug_file || !binary_open(binary))
        return;
    binary->sought_debug_file = true;
    if (!elf_file_has_dwarf(binary->file, DWARF_FOR_SOURCES))
        binary->debug_file = locate_debug_file(binary);
}

const ElfFile *binary_dwarf_file(Binary *binary)
{
    pthread_mutex_lock(&binary->lock);
    binary_seek_debug_file(binary);
    pthread_mutex_unlock(&binary->lock);
    const ElfFile *file = binary->debug_file ? binary->debug_file : binary->file;
    return elf_file_has_dwarf(file, DWARF_FOR_SOURCES) ? file : NULL;
}

static ElfFile *unpack_mini_debug_file(const ElfFile *file)
{
    Cursor packed = elf_file_bytes(file, elf_file_section(file, ".gnu_debugdata"));
    AUTO_BUFFER image = {0};
    if (!cursor_left(&packed) || !decompress(CODEC_XZ, packed.at, cursor_left(&packed), LIMIT_SYMBOL_LIST_SIZE, &image))
        return NULL;
    return elf_file_copy(image.items, image.count);
}

/* Anyone can write to /tmp, and so put names of their choice, or a link to a secret, on another user's profile. The
 * sticky bit keeps them from replacing a file once it has passed. */
static void load_jit_map(Binary *binary)
{
    const SearchOptions *search = binary->target->search;
    AUTO_FREE char *name = xprintf("/tmp/perf-%d.map", binary->pid), *path = search_rooted(search, name);
    paths_add(&binary->tried, xstrdup(path));
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && !search->force && strcmp(path, name) == 0 && status.st_uid && status.st_uid != geteuid()) {
        binary_set_problem(binary, BINARY_REFUSED, xprintf("%s belongs to another user; --force trusts it", path));
    } else if (!exists || !file_read_whole(path, LIMIT_SYMBOL_LIST_SIZE, &binary->symbols.text)) {
        binary_set_problem(binary, BINARY_MISSING, xprintf("%s: %s", path, file_problem(errno)));
    } else {
        symbol_table_add_jit_map(&binary->symbols);
        if (binary->symbols.text.count && !binary->symbols.symbols.count)
            binary_set_problem(binary, BINARY_REFUSED, xprintf("%s has no line of the form START SIZE NAME", path));
    }
}

static void load_symbols(Binary *binary)
{
    binary_seek_debug_file(binary);
    if (binary->kind == BINARY_JIT) {
        load_jit_map(binary);
    } else if (binary->kind == BINARY_KERNEL && !binary->file) {
        kernel_load_kallsyms(binary);
    } else if (binary->kind == BINARY_MODULE) {
        kernel_load_module_symbols(binary);
    } else if (binary->file && binary->kind != BINARY_KERNEL) { /* those of vmlinux were needed to place it */
        if (!binary->debug_file)
            binary->mini_debug_file = unpack_mini_debug_file(binary->file);
        symbol_table_add_elf(&binary->symbols, binary->debug_file ? binary->debug_file : binary->mini_debug_file);
        symbol_table_add_elf(&binary->symbols, binary->file);
    }
    symbol_table_finish(&binary->symbols);
}

void binary_load_symbols(Binary *binary)
{
    pthread_mutex_lock(&binary->lock);
    if (!binary->has_symbols)
        load_symbols(binary);
    binary->has_symbols = true;
    pthread_mutex_unlock(&binary->lock);
}

const Symbol *binary_symbol(Binary *binary, uint64_t address)
{
    binary_load_symbols(binary);
    const Symbol *symbol = symbol_table_find(&binary->symbols, address);
    if (symbol || !binary->file || !plt_may_hold(binary->file, address))
        return symbol;
    pthread_mutex_lock(&binary->lock);
    if (!binary->has_stubs)
        plt_name_stubs(binary->file, &binary->symbols, &binary->stubs);
    binary->has_stubs = true;
    pthread_mutex_unlock(&binary->lock);
    return symbol_table_find(&binary->stubs, address);
}
