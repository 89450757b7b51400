#include "symbols/libbfd.h"

#include "base/limits.h"
#include "base/text.h"

#define PACKAGE "cgbrowse" /* upstream's bfd.h insists on it */
#include <bfd.h>
#include <dis-asm.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <unistd.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void stay_quiet(const char *format, va_list arguments)
{
    (void)format;
    (void)arguments;
}

static void take_turn(void)
{
    static bool started;
    pthread_mutex_lock(&turn);
    if (!started) {
        bfd_init();
        bfd_set_error_handler(stay_quiet);
    }
    started = true;
}

static void *open_bytes(bfd *file, void *elf)
{
    (void)file;
    return elf;
}

static file_ptr read_bytes(bfd *file, void *stream, void *data, file_ptr wanted, file_ptr offset)
{
    (void)file;
    const ElfFile *elf = stream;
    if (offset < 0 || wanted < 0 || (uint64_t)offset >= elf->size)
        return 0;
    size_t size = (size_t)MIN((uint64_t)wanted, elf->size - (uint64_t)offset);
    memcpy(data, elf->bytes + offset, size);
    return (file_ptr)size;
}

static int describe_bytes(bfd *file, void *stream, struct stat *status)
{
    (void)file;
    const ElfFile *elf = stream;
    *status = (struct stat){.st_mode = S_IFREG, .st_size = (off_t)elf->size, .st_mtime = elf->modified};
    return 0;
}

/* The path only names it. */
static bfd *open_as(const ElfFile *elf, const char *target)
{
    return bfd_openr_iovec(elf->path ? elf->path : "", target, open_bytes, (void *)elf, read_bytes, NULL,
                           describe_bytes);
}

static bfd *open_object(const ElfFile *elf)
{
    bfd *file = open_as(elf, NULL);
    if (!file)
        return NULL;
    file->flags |= BFD_DECOMPRESS;
    /* A multi-target libbfd may find that several of its targets fit. They differ only in ways that do not matter. */
    char **targets = NULL;
    bool known = bfd_check_format_matches(file, bfd_object, &targets);
    if (!known && targets) {
        bfd_close(file);
        file = open_as(elf, targets[0]);
        known = file && bfd_check_format(file, bfd_object);
    }
    free(targets);
    if (known)
        return file;
    if (file)
        bfd_close(file);
    return NULL;
}

/* While it tries formats, libbfd 2.40 goes past the error handler and prints section names to stderr as they are. */
static bfd *begin_file(const ElfFile *elf)
{
    take_turn();
    int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (errors >= 0 && nowhere >= 0)
        dup2(nowhere, STDERR_FILENO);
    if (nowhere >= 0)
        close(nowhere);
    bfd *file = elf_file_is_unchanged(elf) ? open_object(elf) : NULL;
    if (errors >= 0) {
        dup2(errors, STDERR_FILENO);
        close(errors);
    }
    return file;
}

static void end_file(bfd *file)
{
    if (file)
        bfd_close(file);
    pthread_mutex_unlock(&turn);
}

void libbfd_list_stubs(const ElfFile *elf, StubVisitor *visit, void *context)
{
    bfd *file = begin_file(elf);
    long room = file ? bfd_get_dynamic_symtab_upper_bound(file) : 0;
    AUTO_FREE asymbol **dynamic = room > 0 ? malloc((size_t)room) : NULL;
    AUTO_FREE asymbol *stubs = NULL;
    long dynamic_count = dynamic ? bfd_canonicalize_dynamic_symtab(file, dynamic) : 0;
    long count = dynamic_count > 0 ? bfd_get_synthetic_symtab(file, 0, NULL, dynamic_count, dynamic, &stubs) : 0;
    for (long i = 0; i < count; i++)
        visit(context, bfd_asymbol_value(&stubs[i]), stubs[i].name);
    end_file(file);
}

void libbfd_find_lines(const ElfFile *elf, const uint64_t *addresses, size_t count, LineVisitor *visit, void *context)
{
    bfd *file = begin_file(elf);
    for (asection *section = file ? file->sections : NULL; section; section = section->next) {
        for (size_t i = 0; i < count && (section->flags & SEC_CODE); i++) {
            const char *name = NULL, *function;
            unsigned line = 0;
            bfd_vma offset = addresses[i] - section->vma;
            if (offset < section->size && bfd_find_nearest_line(file, section, NULL, offset, &name, &function, &line) &&
                name && line)
                visit(context, i, name, line);
        }
    }
    end_file(file);
}

typedef struct {
    Buffer text;
    uint64_t target;
} PrintedInstruction;

static int print_piece(PrintedInstruction *printed, const char *format, va_list arguments)
{
    char piece[256];
    int length = vsnprintf(piece, sizeof piece, format, arguments);
    buffer_add(&printed->text, piece);
    return length;
}

static int print_plain(void *printed, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = print_piece(printed, format, arguments);
    va_end(arguments);
    return length;
}

#ifdef HAVE_STYLED_DISASSEMBLY
static int print_styled(void *printed, enum disassembler_style style, const char *format, ...)
{
    (void)style;
    va_list arguments;
    va_start(arguments, format);
    int length = print_piece(printed, format, arguments);
    va_end(arguments);
    return length;
}
#endif

static void print_address(bfd_vma address, disassemble_info *info)
{
    PrintedInstruction *printed = info->stream;
    printed->target = address;
    buffer_add_hex(&printed->text, address, 0);
}

static const char *architecture_name(const ElfFile *file)
{
    static const struct {
        GElf_Half machine;
        const char *narrow, *wide;
    } names[] = {
        {EM_386, "i386", "i386"},
        {EM_X86_64, "i386:x64-32", "i386:x86-64"},
        {EM_S390, "s390:31-bit", "s390:64-bit"},
        {EM_AARCH64, "aarch64", "aarch64"},
        {EM_PPC64, "powerpc:common64", "powerpc:common64"},
        {EM_RISCV, "riscv:rv32", "riscv:rv64"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (names[i].machine == file->header.e_machine)
            return file->is_64_bit ? names[i].wide : names[i].narrow;
    return "this architecture";
}

/* A shared libopcodes has the tables of all architectures, and takes longer to load than all our other libraries. */
#ifdef SHARED_OPCODES
static void *opcodes;
#define OPCODES(function) ((__typeof__(&(function)))dlsym(opcodes, #function))
#else
#define OPCODES(function) function
#endif

/* Returns what went wrong, or NULL. */
static const char *load_opcodes(void)
{
#ifdef SHARED_OPCODES
    if (!opcodes && !(opcodes = dlopen(SHARED_OPCODES, RTLD_NOW)))
        return dlerror();
#endif
    return NULL;
}

static void start_disassembly(disassemble_info *info, PrintedInstruction *printed, const bfd_arch_info_type *arch,
                              bool big_endian)
{
#ifdef HAVE_STYLED_DISASSEMBLY
    OPCODES(init_disassemble_info)(info, printed, print_plain, print_styled);
#else
    OPCODES(init_disassemble_info)(info, printed, print_plain);
#endif
    info->print_address_func = print_address;
    info->arch = arch->arch;
    info->mach = arch->mach;
    info->endian = info->endian_code = big_endian ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
    OPCODES(disassemble_init_for_target)(info);
}

bool libbfd_disassemble(const ElfFile *file, uint64_t start, uint64_t end, InstructionVisitor *visit, void *context,
                        Error *error)
{
    if (!elf_file_is_unchanged(file))
        return fail(error, "%s has changed since it was loaded, so its code is not the recorded code", file->path);
    if (file->lacks_code)
        return fail(error, "%s is only a debug file; the code is in the binary, which was not found", file->path);
    const uint8_t *code = elf_file_read(file, start, end - start);
    if (!code)
        return fail(error, "the file does not hold the code at %#" PRIx64, start);
    take_turn();
    const char *problem = load_opcodes();
    if (problem) {
        end_file(NULL);
        return fail(error, "cannot disassemble: %s", problem);
    }
    const bfd_arch_info_type *arch = bfd_scan_arch(architecture_name(file));
    disassembler_ftype decode = arch ? OPCODES(disassembler)(arch->arch, file->big_endian, arch->mach, NULL) : NULL;
    if (!decode) {
        end_file(NULL);
        return fail(error, "this build of libopcodes cannot disassemble %s; build cgbrowse with binutils-multiarch-dev",
                    architecture_name(file));
    }
    PrintedInstruction printed = {0};
    disassemble_info info;
    start_disassembly(&info, &printed, arch, file->big_endian);
    info.buffer = (bfd_byte *)code;
    info.buffer_vma = start;
    info.buffer_length = (size_t)(end - start);
    for (uint64_t address = start; address < end;) {
        printed.text.count = printed.target = 0;
        int length = decode(address, &info);
        if (length <= 0)
            break;
        visit(context, address, buffer_string(&printed.text), printed.target);
        address += (uint64_t)length;
    }
#ifdef HAVE_DISASSEMBLE_FREE_TARGET
    OPCODES(disassemble_free_target)(&info);
#endif
    vec_free(&printed.text);
    end_file(NULL);
    return true;
}
