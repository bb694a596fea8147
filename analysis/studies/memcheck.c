/* memcheck: six planted memory faults are found, and the trainer has none (S6). */
#include "analysis/measure/study.h"
#include "analysis/studies/valgrind_view.h"

/* The faulty example comes first; the others are the trainer. */
static const struct {
    const char *name;
    build_t build;
    const char *options[3];
} programs[] = {
    {"faulty", BUILD_O0, {NULL}},
    {"perceptron-O0", BUILD_O0, {NULL}},
    {"perceptron-O3-optimised", BUILD_O3, {"--optimise=all"}},
    {"perceptron-O3-tuned", BUILD_O3, {"--kernel=tuned", "--threads=2"}},
};

static const char *const planted_kinds[] = {"InvalidWrite", "InvalidRead", "UninitCondition",
                                            "UninitValue",  "FishyValue",  "InvalidFree"};

static void plan(plan_t *plan)
{
    const workload_t *const workload =
        plan_dataset(plan, config_text(plan->config, "memcheck", "dataset"),
                     config_size(plan->config, "memcheck", "samples"));
    step_t *const step = plan_step(plan, (step_t){.kind = STEP_MEMCHECK});
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        subject_t subject =
            i == 0 ? plan_companion(plan, "faulty", NULL)
                   : plan_trainer(plan, programs[i].build, workload, programs[i].options);
        subject.name = programs[i].name;
        step_add(step, subject);
    }
}

static void present(const raw_t *raw, report_t *report)
{
    table_t *const errors = report_add_table(report, "memcheck");
    table_t *const summary = report_add_table(report, "memcheck_summary");
    size_t faulty_rows = 0;
    size_t found = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        const memcheck_t *const log = memcheck_load(raw, programs[i].name);
        if (!log || !log->is_complete) {
            raw_fail(raw, "memcheck's log of %s is cut short", programs[i].name);
            return;
        }
        memcheck_add_rows(errors, programs[i].name, log);
        TABLE_ROW(summary, SOURCE_COUNTED, PUT("program", programs[i].name),
                  PUT("errors", log->errors->len), PUT("leaked_bytes", memcheck_leaked_bytes(log)));
        if (i > 0)
            continue;
        faulty_rows = table_rows(errors);
        for (size_t k = 0; k < G_N_ELEMENTS(planted_kinds); k++)
            found += FIND_BY(log->errors, const memcheck_error_t, kind, planted_kinds[k]) != NULL;
    }
    const size_t trainer_rows = table_rows(errors) - faulty_rows;
    const char *const verdict = trainer_rows ? phrase("%zu errors in the trainer", trainer_rows)
                                             : "no error and no lost block in the trainer";

    section_t *const section = study_section(report);
    section_text(section,
                 "memcheck keeps, for every byte, whether it may be touched and whether it has "
                 "been set, and checks each access against that. `companions/faulty.c` has %zu "
                 "faults on purpose, one a function.",
                 G_N_ELEMENTS(planted_kinds));
    section_rows(section, errors, 0, faulty_rows);
    section_text(section, "The same check of the trainer, with each of its kernels:");
    section_table(section, summary);
    if (trainer_rows)
        section_rows(section, errors, faulty_rows, trainer_rows);
    section_answer(section,
                   "memcheck finds **%zu of the %zu** faults, and **%s**. It reports an unset "
                   "value only where that decides a branch or an address, not where it is copied, "
                   "so the cause is the allocation named in the message. It sees only the paths "
                   "that ran, and no overrun inside a block or of an array on the stack.",
                   found, G_N_ELEMENTS(planted_kinds), verdict);
    section_headline(section, "%zu of %zu planted faults found; %s.", found,
                     G_N_ELEMENTS(planted_kinds), verdict);
}

const study_t study_memcheck = {
    .name = "memcheck",
    .question = "S6",
    .title = "Memory errors",
    .group = STUDY_COMPANION,
    .typical_s = 2,
    .plan = plan,
    .present = present,
};
