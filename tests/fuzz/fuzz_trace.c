/* The tracer's file, through the whole model. Sites get their instructions by their first byte. */
#include "analysis/cycles/diagnosis.h"
#include "tests/support/made_up_cpu.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint64_t function_start(void *context G_GNUC_UNUSED, const char *object G_GNUC_UNUSED,
                               uint64_t address)
{
    return address & ~(uint64_t)255;
}

static json_t *describe(void *context G_GNUC_UNUSED, const char *object G_GNUC_UNUSED,
                        uint64_t address G_GNUC_UNUSED)
{
    return json_object();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const texts[] = {"add %rax,(%rbx)",
                                        "jne 0",
                                        "call *%rax",
                                        "ret",
                                        "rep movsb",
                                        "divsd %xmm0,%xmm1",
                                        "vgatherdpd %ymm2,(%rax,%xmm1,8),%ymm0",
                                        "syscall"};
    g_autoptr(trace_t) trace = trace_new();
    if (!trace_read(trace, data, size, NULL))
        return 0;
    EACH (site_t, site, trace->sites) {
        site->text = texts[*site->bytes % G_N_ELEMENTS(texts)];
        site->operation = decode_operation(ARCH_X86_64, site->text);
    }
    const cpu_t cpu = made_up_cpu();
    g_autoptr(json_t) findings =
        model_findings(trace, &cpu, &(locator_t){function_start, describe, NULL}, NULL, 1.0);
    g_assert(findings);
    g_free(diagnosis_answer(diagnosis_of(trace->arena, findings, 1.0)));
    return 0;
}
