/* The arguments of USDT probes, as each architecture's compiler spells them and as its kernel wants them. */
#include "model/code/probes/arguments.h"

#include "tests/unit/support/unit.h"

#include <elf.h>

static void assert_restated(uint16_t machine, const char *arguments, const char *expected)
{
    AUTO_BUFFER fields = {0};
    usdt_arguments_restate(arguments, machine, machine != EM_386, &fields);
    assert_string_equal(buffer_string(&fields), expected);
}

TEST(registers_and_memory_of_each_architecture)
{
    assert_restated(EM_X86_64, "-4@%r8d 1@%dil 8@-144(%rbp)",
                    " arg1=%r8:s32 arg2=%di:u8 arg3=-144(%bp):u64 text3=+0(-144(%bp)):string");
    assert_restated(EM_386, "4@(%eax)", " arg1=+0(%ax):u32 text1=+0(+0(%ax)):string");
    assert_restated(EM_S390, "8@%r2 -4@164(%r15)", " arg1=%r2:u64 text1=+0(%r2):string arg2=+164(%r15):s32");
    assert_restated(EM_AARCH64, "4@[sp, 16] -8@x19 2@[x0]", " arg1=+16(%sp):u32 arg2=%x19:s64 arg3=+0(%x0):u16");
    assert_restated(EM_PPC64, "-8@9 4@32(31) 4@r3", " arg1=%gpr9:s64 arg2=+32(%gpr31):u32 arg3=%gpr3:u32");
}

TEST(what_the_kernel_cannot_read_is_left_out_and_the_others_keep_their_numbers)
{
    assert_restated(EM_X86_64, "4@$5 8@text(%rip) 4@(%rax,%rdx,8) 8f@%xmm0 1@%ah -2@%cx", " arg6=%cx:s16");
    assert_restated(EM_S390, "4@1 4@8(%r1,%r2) 8@%f0 4@%r3", " arg4=%r3:u32");
    assert_restated(EM_AARCH64, "4@5 4@[x0, x1] 4@[ 4", "");
    assert_restated(EM_X86_64, "  - 8 @ 8@ 8@( 8@() 8@% 8@%r", "");
}

RUN(CASE(registers_and_memory_of_each_architecture),
    CASE(what_the_kernel_cannot_read_is_left_out_and_the_others_keep_their_numbers))
