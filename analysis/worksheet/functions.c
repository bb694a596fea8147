/* W3: the instructions in one call of each small function. */
#include <math.h>

#include "analysis/worksheet/trainer.h"

enum {
    PLAIN,
    PROFILED,
    RUN_COUNT,
};
enum { LISTING_LINE_LIMIT = 200 };

static const struct {
    build_t build;
    const char *name;
} runs[RUN_COUNT] = {{BUILD_O0, "functions-O0"}, {BUILD_O0_PG, "functions-O0-pg"}};

static const char constructor[] = "point_make";
static const char *const functions[] = {constructor, "tensor_at", "tensor_get"};

void functions_plan(plan_t *plan)
{
    /* Asking for branches is what brings the disassembly. */
    const counting_t counting = {
        .wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_BRANCHES), .is_simulated = true};
    step_t *const step = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    for (size_t i = 0; i < RUN_COUNT; i++) {
        subject_t subject = plan_trainer(plan, runs[i].build, plan_workload(plan, 0), NULL);
        subject.name = runs[i].name;
        subject.work.simulated = 1;
        step_add(step, subject);
    }
}

static double per_call(const measurement_t *run, const char *name)
{
    const callgrind_function_t *const function = callgrind_find(run->callgrind, name);
    return function
               ? ratio(own_instructions(run->callgrind, run->disassembly, name), function->calls)
               : NAN;
}

static int compare_addresses(const void *a, const void *b)
{
    const guint64 left = ((const instruction_t *)a)->address;
    const guint64 right = ((const instruction_t *)b)->address;
    return (left > right) - (left < right);
}

/* Of instruction_t, by address; one can be there twice. The caller owns it. */
static GArray *executed_in(const measurement_t *run, const char *name)
{
    GArray *const code = g_array_new(false, false, sizeof(instruction_t));
    for (guint i = 0; i < run->callgrind->sites->len; i++) {
        const instruction_t *const instruction = site_instruction_in(
            run->disassembly, &g_array_index(run->callgrind->sites, callgrind_site_t, i), name);
        if (instruction)
            g_array_append_vals(code, instruction, 1);
    }
    g_array_sort(code, compare_addresses);
    return code;
}

/* Up to the first return, because every file that uses a static function has a copy of it. */
static void show_listing(section_t *section, const measurement_t *run, build_t build,
                         const char *name)
{
    g_autoptr(GArray) code = executed_in(run, name);
    g_autoptr(GString) listing = g_string_new(NULL);
    size_t lines = 0;
    EACH (const instruction_t, instruction, code) {
        if (instruction_index > 0 && instruction[-1].address == instruction->address)
            continue;
        g_string_append_printf(listing, "%3zu  %s\n", ++lines, instruction->text);
        if (g_str_has_prefix(instruction->text, "ret") || lines == LISTING_LINE_LIMIT)
            break;
    }
    if (lines == 0)
        return;
    section_text(section, "`%s` in the %s build:", name, build_names[build]);
    section_listing(section, listing->str);
}

static void answer(section_t *section, const measurement_t *plain, const measurement_t *profiled)
{
    const double without = per_call(plain, constructor);
    const double with = per_call(profiled, constructor);
    const callgrind_function_t *const function = callgrind_find(profiled->callgrind, constructor);
    if (!function || isnan(without) || isnan(with)) {
        section_headline(section, "`%s` was never called.", constructor);
        section_warning(section,
                        "The training loop never called `%s`, so it cannot be counted. "
                        "Build the -O0 trainer with no inlining.",
                        constructor);
        return;
    }
    /* callgrind's inclusive cost holds only if it followed the call, and so saw all of the rest. */
    const counts_t seen = counts_of(profiled->callgrind, profiled->disassembly, function);
    const bool was_followed =
        ratio(seen.instructions - fmax(seen.stub_instructions, 0.0), function->calls) == with;
    const double in_all =
        ratio(callgrind_cost(profiled->callgrind, function->inclusive, "Ir"), function->calls);
    section_answer(section,
                   "At -O0 one call of `%s` executes **%s** instructions, and **%s** with `-pg`, "
                   "which adds a call to `mcount` and whatever keeps the arguments safe across "
                   "it. Those are the function's own; that call ran %s inside `mcount`.",
                   constructor, GROUPED(without), GROUPED(with),
                   was_followed ? report_format(section->report, "%s more", GROUPED(in_all - with))
                                : "more");
    section_headline(section, "`%s` takes %s instructions a call, %s with `-pg`.", constructor,
                     GROUPED(without), GROUPED(with));
}

bool functions_render(const raw_t *raw, report_t *report, GError **error)
{
    const measurement_t *const plain = measurement_load(raw, error, "%s", runs[PLAIN].name);
    if (!plain)
        return false;
    const measurement_t *const profiled = measurement_load(raw, error, "%s", runs[PROFILED].name);
    if (!profiled)
        return false;
    section_t *const section = report_section(report, "W3", "What the compiler does");
    if (!plain->callgrind || !profiled->callgrind) {
        section_headline(section, "Not measured.");
        section_warning(section, "A single call is too short for hardware counters, so this "
                                 "needs valgrind and objdump: run `make setup`.");
        return true;
    }

    table_t *const table = report_add_table(report, "function_instructions");
    for (size_t i = 0; i < RUN_COUNT; i++) {
        for (size_t f = 0; f < G_N_ELEMENTS(functions); f++)
            TABLE_ROW(table, SOURCE_COUNTED, PUT("build", build_names[runs[i].build]),
                      PUT("function", functions[f]),
                      PUT("instructions_per_call",
                          per_call(i == PLAIN ? plain : profiled, functions[f])));
    }
    section_text(section, "callgrind counted each function's own instructions and its calls while "
                          "one input was trained on.");
    section_table(section, table);
    answer(section, plain, profiled);
    show_listing(section, plain, BUILD_O0, constructor);
    show_listing(section, profiled, BUILD_O0_PG, constructor);
    for (size_t f = 1; f < G_N_ELEMENTS(functions); f++)
        show_listing(section, plain, BUILD_O0, functions[f]);
    return true;
}
