#include "analysis/studies/matmul.h"

const char *const matmul_orders[ORDER_COUNT] = {"ijk", "jik", "ikj", "kij", "jki", "kji"};

/* Turns of the outermost loop, at n * n multiply-adds each, that fit in a setting; n at most. */
static size_t slice_turns(const config_t *config, const char *key, size_t n)
{
    return CLAMP(config_size(config, "matmul", key) / (n * n), 1, n);
}

static void add_orders(plan_t *plan, step_t *timed, step_t *counted, const char *name_format,
                       work_t work)
{
    work.flag = "--turns";
    work.counted = work.timed;
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        subject_t subject = plan_companion(
            plan, "matmul", ARGS(matmul_orders[i], plan_format(plan, "%zu", work.whole)));
        subject.name = plan_format(plan, name_format, matmul_orders[i], work.whole);
        subject.work = work;
        subject.group = work.whole;
        step_add(timed, subject);
        step_add(counted, subject);
    }
}

/* The check takes as few turns as the thinnest slices in the tables, the largest size's. */
static void plan_check(plan_t *plan, count_set_t wanted, size_t largest)
{
    const config_t *const config = plan->config;
    const size_t size = config_size(config, "matmul", "check_size");
    const size_t timed_turns = slice_turns(config, "timed_steps", largest);
    const size_t simulated_turns = slice_turns(config, "simulated_steps", largest);
    if (timed_turns == largest && simulated_turns == largest)
        return;
    const counting_t counting = {.wanted = wanted & ~COUNTS_OF_TIME, .is_simulated = true};
    step_t *const timed = companion_timing(plan, ORDER_COUNT);
    step_t *const counted = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    add_orders(plan, timed, counted, MATMUL_WHOLE_NAME, (work_t){.whole = size});
    add_orders(plan, timed, counted, MATMUL_SLICE_NAME,
               (work_t){.whole = size,
                        .timed = MIN(timed_turns, size / 2),
                        .simulated = MIN(simulated_turns, size / 2)});
}

static void plan(plan_t *plan)
{
    const config_t *const config = plan->config;
    g_autoptr(GArray) sizes = config_rising_sizes(config, "matmul", "sizes");
    const counting_t counting = {.wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNTS_OF_TIME |
                                           COUNT_BIT(COUNT_MEM_OPS) | COUNTS_OF_L1 | COUNTS_OF_L2 |
                                           COUNT_BIT(COUNT_FP_INSTRUCTIONS)};
    step_t *const timed = companion_timing(plan, (size_t)ORDER_COUNT * sizes->len);
    step_t *const counted = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    for (guint i = 0; i < sizes->len; i++) {
        const size_t size = g_array_index(sizes, size_t, i);
        add_orders(plan, timed, counted, MATMUL_NAME,
                   (work_t){.whole = size,
                            .timed = slice_turns(config, "timed_steps", size),
                            .simulated = slice_turns(config, "simulated_steps", size)});
    }
    plan_check(plan, counting.wanted, g_array_index(sizes, size_t, sizes->len - 1));
}

const study_t study_matmul = {
    .name = "matmul",
    .question = "S4",
    .title = "Loop order",
    .group = STUDY_COMPANION,
    .plan = plan,
    .render = matmul_render,
};
