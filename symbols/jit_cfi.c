#include "symbols/jit_cfi.h"

#include "base/text.h"
#include "symbols/elf_writer.h"

/* Code lies before its table, so the table must not be at 0. */
#define TABLE_ADDRESS 0x40000000U

static JitCfiTable table_for(JitCfi *cfi, const ElfFile *image, Cursor contents)
{
    uint32_t index = intern(&cfi->contents, contents.at, cursor_left(&contents));
    if (index == cfi->tables.count) {
        AUTO_BUFFER bytes = elf_write(image, &(NewSection){".eh_frame", TABLE_ADDRESS, contents}, 1);
        ElfFile *file = elf_file_copy(bytes.items, bytes.count);
        Ranges entries = cfi_list_ranges(file);
        vec_push(&cfi->tables,
                 (JitCfiTable){file, cfi_open_eh_frame(file), entries.count == 1 ? entries.items->start : 0});
        vec_free(&entries);
    }
    return cfi->tables.items[index];
}

void jit_cfi_free(JitCfi *cfi)
{
    vec_foreach (table, &cfi->tables) {
        cfi_close(table->table);
        elf_file_close(table->file);
    }
    vec_free(&cfi->tables);
    interner_free(&cfi->contents);
}

bool jit_cfi_yields_to_code(const JitCode *code, uint64_t address)
{
    enum { CODE_ALIGNMENT_AT = 12 };
    const JitFunction *function = jit_code_function(code, address);
    if (!function || code->dump.elf_machine != EM_AARCH64 || !starts_with(function->symbol.name, "py::"))
        return false;
    Cursor table = function->eh_frame;
    cursor_take(&table, CODE_ALIGNMENT_AT);
    return cursor_u8(&table) != sizeof(uint32_t);
}

/* By the format the table follows the code, aligned to 8 bytes. Writers get that distance wrong, as it cannot matter to
 * them, so an only entry is taken to start with its function. */
CfiTable *jit_cfi_find(JitCfi *cfi, const JitCode *code, const ElfFile *image, uint64_t *address)
{
    const JitFunction *function = jit_code_function(code, *address);
    if (!function || !cursor_left(&function->eh_frame) || jit_cfi_yields_to_code(code, *address))
        return NULL;
    JitCfiTable found = table_for(cfi, image, function->eh_frame);
    uint64_t size = function->symbol.end - function->symbol.start;
    *address += (found.only_start ? found.only_start : TABLE_ADDRESS - (size + 7) / 8 * 8) - function->symbol.start;
    return found.table;
}
