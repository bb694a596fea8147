/* The cycle model's aarch64 parts, on what a cross compiler makes. Emulated times mean nothing. */
#include "analysis/cycles/model.h"
#include "analysis/formats/objdump.h"
#include "tests/support/testing.h"

static const char *cross_compile(const char *level, const char *first, const char *second)
{
    skip_without_program("aarch64-linux-gnu-gcc");
    const char *const program = path_in(scratch_dir(), "program");
    assert_status(RUN("aarch64-linux-gnu-gcc", level, "-D_GNU_SOURCE", "-static", "-I",
                      source_file("."), "-o", program, source_file(first), source_file(second),
                      "-lm"),
                  0);
    return program;
}

static disassembly_t *disassemble(const char *program, const char *option)
{
    g_autofree char *text =
        g_strdup(RUN("aarch64-linux-gnu-objdump", option, "--no-show-raw-insn", program).out);
    disassembly_t *const disassembly = objdump_parse(test_arena(), text, NULL);
    require(disassembly && disassembly->instructions->len > 0);
    return disassembly;
}

/* All of a static program, with its C library, against the classifier that counts branches. */
static void a_whole_program_decodes(void **state)
{
    (void)state;
    disassembly_t *const code = disassemble(
        cross_compile("-O3", "bench/model/programs.c", "analysis/probe/region.c"), "-d");
    double unknown = 0.0;
    EACH (const instruction_t, instruction, code->instructions) {
        const operation_t operation = decode_operation(ARCH_AARCH64, instruction->text);
        const bool has_address = strstr(instruction->text, ", [") != NULL;
        unknown += operation.is_unknown;
        if (!operation.is_unknown &&
            ((operation.jump != JUMP_NONE) != instruction->opcode.is_branch ||
             (operation.jump >= JUMP_ALWAYS) != instruction->opcode.is_unconditional ||
             has_address != (operation.pointers.count > 0) ||
             (instruction->opcode.flops && (!operation.is_vector || operation.results.count != 1))))
            test_fail(__FILE__, __LINE__, "%s", instruction->text);
    }
    assert_true(unknown < 0.02 * code->instructions->len);
}

static double frame_share(const char *level)
{
    disassembly_t *const code =
        disassemble(cross_compile(level, "bench/model/programs.c", "analysis/probe/region.c"),
                    "--disassemble=sum");
    double share = 0.0;
    EACH (const instruction_t, instruction, code->instructions)
        share += decode_operation(ARCH_AARCH64, instruction->text).uses_frame;
    return share / code->instructions->len;
}

static void an_unoptimised_build_shows(void **state)
{
    (void)state;
    assert_true(frame_share("-O0") > 0.3);
    assert_true(frame_share("-O2") < 0.2);
}

static void calibration_runs_and_is_whole(void **state)
{
    (void)state;
    skip_without_program("qemu-aarch64");
    const outcome_t outcome = RUN("qemu-aarch64",
                                  cross_compile("-O2", "analysis/probe/calibrate/calibrate.c",
                                                "analysis/probe/calibrate/kernels.c"),
                                  "1");
    assert_status(outcome, 0);
    g_autoptr(json_t) json = json_parse(outcome.out, NULL);
    cpu_t cpu;
    assert_true(cpu_from_json(&cpu, json, NULL));
    for (size_t kind = KIND_ALU; kind < KINDS; kind++)
        assert_true(kind == KIND_VECTOR_MOVE || cpu.gap[kind] > 0.0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_program_decodes),
        cmocka_unit_test(an_unoptimised_build_shows),
        cmocka_unit_test(calibration_runs_and_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
