#include "ui/record/runtimes/jvm_flags.h"

#include "base/text.h"
#include "model/load/record/process_memory.h"
#include "ui/record/spawn.h"

#include <unistd.h>

enum { MOST_ROWS = 1 << 13, LONGEST_ROW = 256 };

/* The exported variables: where two tables are, and how their rows are laid out. */
enum { FIELDS, FIELD_STRIDE, FIELD_OWNER, FIELD_NAME, FIELD_TYPE, FIELD_OFFSET, FIELD_ADDRESS };
enum { TYPES = FIELD_ADDRESS + 1, TYPE_STRIDE, TYPE_NAME, TYPE_SIZE, EXPORTS };

static const char *const export_names[EXPORTS] = {"gHotSpotVMStructs",
                                                  "gHotSpotVMStructEntryArrayStride",
                                                  "gHotSpotVMStructEntryTypeNameOffset",
                                                  "gHotSpotVMStructEntryFieldNameOffset",
                                                  "gHotSpotVMStructEntryTypeStringOffset",
                                                  "gHotSpotVMStructEntryOffsetOffset",
                                                  "gHotSpotVMStructEntryAddressOffset",
                                                  "gHotSpotVMTypes",
                                                  "gHotSpotVMTypeEntryArrayStride",
                                                  "gHotSpotVMTypeEntryTypeNameOffset",
                                                  "gHotSpotVMTypeEntrySizeOffset"};

/* The table of flags, and the offsets in its rows. */
typedef struct {
    uint64_t start, count, stride;
    uint64_t name, address, origin, type;
    bool numbers_types; /* older ones name them */
    unsigned offsets_found;
} FlagTable;

typedef struct {
    char text[48];
} ShortName;

/* The name that a pointer at the address leads to; empty if there is none. */
static ShortName name_at(int memory, uint64_t address)
{
    ShortName name = {""};
    if (!process_memory_read(memory, process_memory_word(memory, address), name.text, sizeof name.text - 1))
        *name.text = '\0';
    return name;
}

/* Steps to the next row that is of the class of flags. A row without a name ends the table. */
static bool find_flag_row(int memory, uint64_t *row, uint64_t stride, uint64_t name_offset)
{
    for (size_t count = 0; count < MOST_ROWS; count++, *row += stride) {
        const ShortName name = name_at(memory, *row + name_offset);
        if (!*name.text || list_contains("JVMFlag,Flag", name.text))
            return *name.text;
    }
    return false;
}

static void describe_field(int memory, const uint64_t *exports, uint64_t row, FlagTable *table)
{
    static const char *const members[] = {"_name", "_addr", "_flags", "_type"};
    uint64_t *const offsets[] = {&table->name, &table->address, &table->origin, &table->type};
    const ShortName name = name_at(memory, row + exports[FIELD_NAME]);
    for (size_t i = 0; i < ARRAY_LENGTH(members); i++) {
        if (text_equal(name.text, members[i])) {
            *offsets[i] = process_memory_word(memory, row + exports[FIELD_OFFSET]);
            table->offsets_found |= 1U << i;
        }
    }
    if (text_equal(name.text, "_type"))
        table->numbers_types = text_equal(name_at(memory, row + exports[FIELD_TYPE]).text, "int");
    if (list_contains("flags,numFlags", name.text))
        *(*name.text == 'f' ? &table->start : &table->count) =
            process_memory_word(memory, process_memory_word(memory, row + exports[FIELD_ADDRESS]));
}

static bool find_table(int memory, int32_t pid, FlagTable *table)
{
    enum { ALL_OFFSETS = 15, MOST_FIELDS = 16 };
    Range symbols[EXPORTS];
    uint64_t exports[EXPORTS];
    if (!process_find_symbols(pid, "libjvm.so", export_names, EXPORTS, symbols))
        return false;
    for (size_t i = 0; i < EXPORTS; i++)
        exports[i] = process_memory_word(memory, symbols[i].start);
    uint64_t row = exports[FIELDS];
    for (int i = 0; i < MOST_FIELDS && !(table->offsets_found == ALL_OFFSETS && table->start && table->count) &&
                    find_flag_row(memory, &row, exports[FIELD_STRIDE], exports[FIELD_OWNER]);
         i++, row += exports[FIELD_STRIDE])
        describe_field(memory, exports, row, table);
    row = exports[TYPES];
    if (find_flag_row(memory, &row, exports[TYPE_STRIDE], exports[TYPE_NAME]))
        table->stride = process_memory_word(memory, row + exports[TYPE_SIZE]);
    return table->offsets_found == ALL_OFFSETS && table->count <= MOST_ROWS && table->stride &&
           table->stride <= LONGEST_ROW;
}

static uint32_t number_at(int memory, uint64_t address)
{
    uint32_t number;
    return process_memory_read(memory, address, &number, sizeof number) ? number : UINT32_MAX;
}

/* One of another type is left out, so that nothing is ever written with the wrong width. */
static void add_flag(JvmFlags *flags, const FlagTable *table, uint64_t row, const char *name)
{
    enum { BOOL = 0, UINTX = 4, ORIGIN_BITS = 15 };
    const uint32_t type = number_at(flags->memory, row + table->type);
    const ShortName type_name = table->numbers_types ? (ShortName){""} : name_at(flags->memory, row + table->type);
    const bool is_word = table->numbers_types ? type == UINTX : text_equal(type_name.text, "uintx"),
               is_boolean = table->numbers_types ? type == BOOL : text_equal(type_name.text, "bool");
    if ((is_word || is_boolean) && intern(&flags->names, name, strlen(name)) == flags->all.count)
        vec_push(&flags->all, (JvmFlag){process_memory_word(flags->memory, row + table->address),
                                        !(number_at(flags->memory, row + table->origin) & ORIGIN_BITS), is_word});
}

bool jvm_flags_open(JvmFlags *flags, int32_t pid, const char *wanted)
{
    *flags = (JvmFlags){.memory = process_memory_open(pid, true)};
    FlagTable table = {0};
    if (flags->memory < 0 || !find_table(flags->memory, pid, &table))
        return false;
    for (uint64_t row = table.start; row < table.start + table.count * table.stride; row += table.stride) {
        const ShortName name = name_at(flags->memory, row + table.name);
        if (*name.text && list_contains(wanted, name.text))
            add_flag(flags, &table, row, name.text);
    }
    return true;
}

void jvm_flags_close(JvmFlags *flags)
{
    close_once(&flags->memory);
    interner_free(&flags->names);
    vec_free(&flags->all);
}

const JvmFlag *jvm_flag_named(const JvmFlags *flags, const char *name)
{
    const uint32_t index = intern_find(&flags->names, name, strlen(name));
    return index == NONE ? NULL : &flags->all.items[index];
}

uint64_t jvm_flag_value(const JvmFlags *flags, const JvmFlag *flag)
{
    uint8_t boolean;
    if (!flag || flag->is_word)
        return flag ? process_memory_word(flags->memory, flag->address) : 0;
    return process_memory_read(flags->memory, flag->address, &boolean, sizeof boolean) ? boolean : 0;
}

bool jvm_flag_set(const JvmFlags *flags, const JvmFlag *flag, uint64_t value)
{
    const uint8_t boolean = value != 0;
    const size_t size = flag->is_word ? sizeof value : sizeof boolean;
    return pwrite(flags->memory, flag->is_word ? (const void *)&value : &boolean, size, (off_t)flag->address) ==
           (ssize_t)size;
}
