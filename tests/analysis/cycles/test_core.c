/* The core on made-up events. Each answer is worked from tests/support/made_up_cpu.h. */
#include "tests/support/made_up_cpu.h"
#include "tests/support/testing.h"

enum { TURNS = 1000 };

typedef struct {
    const char *text;
    unsigned load_bytes;
    unsigned store_bytes;
    uint64_t stride; /* of its address, from one turn to the next */
    lookup_t lookup;
    bool is_mispredicted;
} line_t;

/* The cycles of a turn of a loop, once it runs steadily. A jump is always taken. */
static double cycles(const cpu_t *cpu, unsigned without, const line_t *lines, size_t count)
{
    g_autofree site_t *sites = g_new0(site_t, count);
    g_autofree event_t *events = g_new0(event_t, TURNS * count);
    g_autofree timeline_t *timeline = g_new0(timeline_t, TURNS * count);
    for (size_t i = 0; i < TURNS * count; i++) {
        const line_t *const line = &lines[i % count];
        if (i < count)
            sites[i] = (site_t){
                .code = i, .length = 1, .operation = decode_operation(ARCH_X86_64, line->text)};
        const uint64_t address = 4096 + line->stride * (i / count);
        events[i] = (event_t){.site = &sites[i % count],
                              .load = {address, (uint8_t)line->load_bytes, line->lookup},
                              .store = {address, (uint8_t)line->store_bytes, line->lookup},
                              .is_taken = sites[i % count].operation.jump != JUMP_NONE,
                              .is_mispredicted = line->is_mispredicted};
    }
    const cpu_t usual = made_up_cpu();
    g_autofree core_t *core = core_new(cpu ? cpu : &usual);
    core_replay(core, events, TURNS * count, without, timeline);
    return (timeline[TURNS * count - 1].retired - timeline[TURNS / 2 * count - 1].retired) /
           (TURNS / 2.0);
}
#define ON(cpu, without, ...)                                                                      \
    cycles(cpu, without, (const line_t[]){__VA_ARGS__},                                            \
           sizeof((const line_t[]){__VA_ARGS__}) / sizeof(line_t))
#define CYCLES(without, ...) ON(NULL, without, __VA_ARGS__)
#define OP(code)                                                                                   \
    {                                                                                              \
        .text = (code)                                                                             \
    }

static void independent_work_runs_at_the_width(void **state)
{
    (void)state;
    assert_near(CYCLES(0, OP("lea 1(%rax),%rbx"), OP("lea 2(%rax),%rcx")), 2.0 / 4, 0.01);
    /* The comparison and its jump are one, so five instructions fit in a cycle. */
    assert_near(
        CYCLES(0, OP("inc %rax"), OP("inc %rbx"), OP("inc %rcx"), OP("cmp %rax,%rdx"), OP("jne 0")),
        1.0, 0.01);
    /* Two instructions would take half a cycle, but only one branch is taken in each. */
    assert_near(CYCLES(0, OP("nop"), OP("jmp 0")), 1.0, 0.01);
}

static void a_chain_takes_its_latencies_and_a_unit_its_gap(void **state)
{
    (void)state;
    assert_near(CYCLES(0, OP("imul %rbx,%rax"), OP("add %rcx,%rax")), 3 + 1, 0.01);
    assert_near(CYCLES(WITHOUT_CHAINS, OP("imul %rbx,%rax"), OP("add %rcx,%rax")), 1, 0.01);
    assert_near(CYCLES(WITHOUT_THROUGHPUT, OP("imul %rbx,%rax"), OP("add %rcx,%rax")), 4, 0.01);
    assert_near(CYCLES(0, OP("divsd %xmm1,%xmm0")), 12, 0.01);
    /* Clearing the register breaks the chain, which leaves the divider's rate. */
    assert_near(CYCLES(0, OP("pxor %xmm0,%xmm0"), OP("divsd %xmm1,%xmm0")), 6, 0.01);
}

static void a_misprediction_costs_the_wait_for_it_and_the_refill(void **state)
{
    (void)state;
    /* A quarter of a cycle to dispatch, 3 to multiply, 1 to compare, and 15. */
    const line_t lines[] = {
        OP("imul $3,%rbx,%rax"), OP("test %rax,%rax"), {"je 0", .is_mispredicted = true}};
    assert_near(cycles(NULL, 0, lines, 3), 0.25 + 3 + 1 + 15, 0.01);
    assert_near(cycles(NULL, WITHOUT_BRANCHES, lines, 3), 1, 0.01);
}

static void misses_overlap_unless_each_needs_the_last(void **state)
{
    (void)state;
    const line_t chased = {"mov (%rax),%rax", 8, .stride = 64, .lookup.level = LEVEL_DRAM};
    assert_near(cycles(NULL, 0, &chased, 1), 320, 0.01);
    assert_near(cycles(NULL, WITHOUT_MEMORY, &chased, 1), 4, 0.01);
    assert_near(cycles(NULL, WITHOUT_HALF_OF_DRAM, &chased, 1), 160, 0.01);

    line_t apart = {"mov (%rbx),%rax", 8, .stride = 64, .lookup.level = LEVEL_DRAM};
    assert_near(cycles(NULL, 0, &apart, 1), 320.0 / 10, 0.1);
    apart.lookup.fetched = FETCHED_BY_STREAM;
    assert_near(cycles(NULL, 0, &apart, 1), 16, 0.01);
    assert_near(cycles(NULL, WITHOUT_MEMORY, &apart, 1), 0.5, 0.01);
    apart.lookup.fetched = FETCHED_BY_STRIDE;
    assert_near(cycles(NULL, 0, &apart, 1), 24, 0.01);
}

static void the_window_bounds_the_misses_in_flight(void **state)
{
    (void)state;
    /* A window of 100 holds the misses of four turns of 25 instructions. */
    line_t lines[25] = {{"mov (%rbx),%rax", 8, .stride = 64, .lookup.level = LEVEL_DRAM}};
    for (size_t i = 1; i < G_N_ELEMENTS(lines); i++)
        lines[i].text = "nop";
    assert_near(cycles(NULL, 0, lines, G_N_ELEMENTS(lines)), 320.0 / 4, 1.0);
}

static void a_page_walk_adds_to_a_load(void **state)
{
    (void)state;
    const line_t walked = {"mov (%rax),%rax", 8, .lookup.tlb_misses = 2};
    assert_near(cycles(NULL, 0, &walked, 1), 100 + 4, 0.01);
    assert_near(cycles(NULL, WITHOUT_TLB, &walked, 1), 4, 0.01);
}

static void misses_in_one_set_take_turns(void **state)
{
    (void)state;
    cpu_t cpu = made_up_cpu();
    cpu.set_gap[LEVEL_L2] = 10;
    line_t column = {"mov (%rbx),%rax", 8, .stride = 4096, .lookup.level = LEVEL_L2};
    assert_near(cycles(&cpu, 0, &column, 1), 10, 0.01);
    column.stride = 4096 + 64;
    assert_near(cycles(&cpu, 0, &column, 1), 2, 0.01);
}

static void a_load_waits_for_the_store_of_its_value(void **state)
{
    (void)state;
    assert_near(CYCLES(0, {"add %rax,(%rbx)", 8, .store_bytes = 8}), 5 + 1, 0.01);
    assert_near(
        CYCLES(0, {"mov %eax,(%rbx)", .store_bytes = 4}, {"mov (%rbx),%rax", .load_bytes = 8}), 20,
        0.01);
    /* To a new place each time there is no chain, and a store to another line takes a cycle. */
    assert_near(CYCLES(0, {"add %rax,(%rbx)", 8, 8, .stride = 64}), 1, 0.01);
}

static void a_calibration_must_be_whole(void **state)
{
    (void)state;
    cpu_t cpu;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) json = json_parse("{\"clock_hz\": [3e9], \"width\": [-4]}", NULL);
    assert_false(cpu_from_json(&cpu, json, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "width");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(independent_work_runs_at_the_width),
        cmocka_unit_test(a_chain_takes_its_latencies_and_a_unit_its_gap),
        cmocka_unit_test(a_misprediction_costs_the_wait_for_it_and_the_refill),
        cmocka_unit_test(misses_overlap_unless_each_needs_the_last),
        cmocka_unit_test(the_window_bounds_the_misses_in_flight),
        cmocka_unit_test(a_page_walk_adds_to_a_load),
        cmocka_unit_test(misses_in_one_set_take_turns),
        cmocka_unit_test(a_load_waits_for_the_store_of_its_value),
        cmocka_unit_test(a_calibration_must_be_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
