/* The sections that have commands: [program], which is measured, and [exercise], which is raced. */
#include "analysis/lab/exercises.h"
#include "analysis/lab/lab_run.h"
#include "analysis/lab/loader.h"

enum {
    SCALE_SIZES_LEAST = 4,
    THREAD_COUNTS_LEAST = 2,
    EXERCISE_RUN_LIMIT = 60, /* variants x sizes */
    LEAST_LINE_BYTES = 32,   /* valgrind's: no register may be wider than a line */
};

/* What the items of a list must look like. */
typedef struct {
    pattern_t form;
    const char *remedy;
} items_t;

static items_t words = {{.source = "^[-+=\\w][-+=.\\w]{0,39}$"}, "use single words"};
static items_t counts = {{.source = "^[1-9]\\d{0,3}$"}, "use whole numbers"};
static items_t numbers = {{.source = "^([1-9]\\d{0,14}|\\{\\w+\\})$"},
                          "use whole numbers with no separators, or {givens}"};
static items_t shapes = {{.source = "^([1-9][\\dx]{0,29}|\\{\\w+\\})$"},
                         "use whole numbers with no separators, 61x67, or {givens}"};
static items_t workloads = {{.source = "^(mnist|emnist|cifar10|cifar100)$"},
                            "choose from mnist, emnist, cifar10 and cifar100"};
static items_t measures = {
    {.source = "^(time|output|count|functions|profile|limits|compare|scale|threads)$"},
    "choose from time, output, count, functions, profile, limits, compare, scale and threads"};

static GStrv load_items(loader_t *loader, const char *key, items_t *allowed)
{
    GStrv items = loader_list(loader, key, ", \t");
    EACH (const char, item, items) {
        const lab_given_t *const given = loader_given(loader, item);
        loader_check_braces(loader, item, "");
        if (!pattern_matches(&allowed->form, item) || (given && !given->is_number))
            loader_fault(loader, "%s cannot hold \"%s\"; %s", key, item, allowed->remedy);
        if (texts_contain(items + item_index + 1, item))
            loader_fault(loader, "%s is there twice; remove one", item);
    }
    return items;
}

/* Each must split into words, need no shell, and have only givens and these names in braces. */
static void check_commands(loader_t *loader, const char *of_builds, const char *of_others)
{
    EACH (const ini_entry_t, entry, loader->section->entries) {
        if (!IS_ONE_OF(entry->key, LAB_COMMAND_KEYS))
            continue;
        loader->line = entry->line;
        g_auto(GStrv) argv = NULL;
        g_autoptr(GError) problem = NULL;
        if (g_shell_parse_argv(entry->value, NULL, &argv, &problem))
            loader_check_braces(loader, entry->value,
                                g_str_equal(entry->key, "build") ? of_builds : of_others);
        else
            loader_fault(loader, "the command cannot be split into words: %s", problem->message);
        EACH (const char, word, argv) {
            if (IS_ONE_OF(word, "&&", "||", "|", ";", "<", ">", "2>"))
                loader_fault(loader,
                             "no shell runs a command, so %s means nothing; put it in a script or "
                             "a makefile",
                             word);
        }
    }
}

/* A list that no command uses would run the same thing under several names. */
static void check_use(loader_t *loader, const char *key, const char *placeholder)
{
    bool is_used = false;
    EACH (const ini_entry_t, entry, loader->section->entries)
        is_used |=
            IS_ONE_OF(entry->key, "build", "run", "prepare") && strstr(entry->value, placeholder);
    const char *const list = loader_value(loader, key);
    if (is_used && !list)
        loader_fault(loader, "%s stands for nothing; add %s = ...", placeholder, key);
    /* Threads also go into OMP_NUM_THREADS, and a single variant only gives the runs a name. */
    const bool may_be_unused = g_str_equal(key, "threads") ||
                               (g_str_equal(key, "variants") && list && !strpbrk(list, ", \t"));
    if (list && !is_used && !may_be_unused)
        loader_fault(loader, "the %s would all run alike; put %s in run or build", key,
                     placeholder);
}

static void check_measures(loader_t *loader, const lab_program_t *program)
{
    GStrv wanted = program->measures;
    if (!loader_value(loader, "measure"))
        loader_fault(loader, "nothing is measured; add a line such as measure = time");
    else if (!texts_contain(wanted, "threads") && *program->threads)
        loader_fault(loader, "the thread counts are not used; add threads to this list");
    if (texts_contain(wanted, "compare") && g_strv_length(program->variants) < 2)
        loader_fault(loader, "there is nothing to compare; list two or more variants");
    if (texts_contain(wanted, "scale") && g_strv_length(program->sizes) < SCALE_SIZES_LEAST)
        loader_fault(loader,
                     "scale fits a law to the sizes; list %d or more, or write threads for a "
                     "serial fraction",
                     SCALE_SIZES_LEAST);
    const bool has_threads = g_strv_length(program->threads) >= THREAD_COUNTS_LEAST &&
                             g_str_equal(program->threads[0], "1");
    if (texts_contain(wanted, "threads") && !has_threads)
        loader_fault(loader, "there are no counts to try; add threads = 1, 2, 4");
}

void load_program(loader_t *loader)
{
    const ini_section_t *const section = loader->section;
    lab_program_t *const program =
        ARENA_MAKE(loader->arena, lab_program_t, section->name, section,
                   .build = ini_value(section, "build"), .run = ini_value(section, "run"),
                   .input = ini_value(section, "input"), .prepare = ini_value(section, "prepare"));
    g_ptr_array_add(loader->lab->programs, program);
    program->has_region = loader_yes(loader, "region");
    program->variants = load_items(loader, "variants", &words);
    program->sizes = load_items(loader, "sizes", &numbers);
    program->threads = load_items(loader, "threads", &counts);
    program->measures = load_items(loader, "measure", &measures);
    check_measures(loader, program);
    if (!loader_value(loader, "run")) {
        loader_fault(loader, "there is no command; add run = ./program {size}");
        return;
    }
    check_commands(loader, "{variant}, {size}", "{variant}, {size}, {threads}");
    check_use(loader, "variants", "{variant}");
    check_use(loader, "sizes", "{size}");
    check_use(loader, "threads", "{threads}");
    const size_t runs = (size_t)MAX(g_strv_length(program->variants), 1) *
                        MAX(g_strv_length(program->sizes), 1) *
                        MAX(g_strv_length(program->threads), 1);
    loader->line = section->line;
    if (runs > LAB_RUN_LIMIT || loader->lab->programs->len > LAB_PROGRAM_LIMIT)
        loader_fault(
            loader,
            "over the limit of %d programs, or of %d variants x sizes x threads; list fewer",
            LAB_PROGRAM_LIMIT, LAB_RUN_LIMIT);
}

const char *const score_names[SCORE_KINDS + 1] = {"speedup", "instructions", "l1_misses",
                                                  "ll_misses", "mispredictions"};

char *exercise_start_path(const lab_t *lab, const lab_exercise_t *exercise)
{
    g_autofree char *kept =
        g_build_filename(lab->folder, EXERCISE_START_FOLDER, exercise->edit, NULL);
    return lab->is_handout && g_file_test(kept, G_FILE_TEST_IS_REGULAR)
               ? g_steal_pointer(&kept)
               : g_build_filename(lab->folder, exercise->edit, NULL);
}

GArray *exercise_awards(const lab_exercise_t *exercise, const config_t *config)
{
    GArray *const awards = g_array_copy(exercise->awards);
    if (awards->len > 0)
        return awards;
    g_autoptr(GArray) thresholds = config_numbers(config, "race", "thresholds");
    for (size_t v = 0; v < exercise->variant_count; v++) {
        APPEND(awards, award_t, AWARD_RIGHT, config_number(config, "race", "right_points"),
               .variant = v, .size = -1);
        EACH (const double, threshold, thresholds)
            APPEND(awards, award_t, AWARD_AT, config_number(config, "race", "threshold_points"),
                   *threshold, .variant = v, .size = -1);
    }
    return awards;
}

/* Why a clause that was read cannot be meant; or NULL. */
static const char *award_fault(const lab_exercise_t *exercise, const award_t *award)
{
    const bool is_speedup = exercise->score == SCORE_SPEEDUP;
    if (award->is_percent && is_speedup)
        return "a percentage is of the baseline's count; write a speedup as a factor, such as 1.5";
    if (award->kind == AWARD_BETWEEN && !(award->from <= award->to))
        return "the range is empty; write the smaller number first";
    if (award->kind == AWARD_SLIDING && is_speedup && !(award->from < award->to))
        return "a larger speedup is better; write from SMALLER up to LARGER, or add a score";
    if (award->kind == AWARD_SLIDING && !is_speedup && !(award->from > award->to))
        return "a smaller count is better; write from LARGER down to SMALLER";
    return NULL;
}

#define AMOUNT "(\\d{1,15}(?:\\.\\d+)?(?:e\\d{1,2})?)"
#define BOUND AMOUNT " ?(%|x|)"

static const char *read_award(const lab_exercise_t *exercise, const char *clause, award_t *award)
{
    /* Each has the groups: points, and then a number and its sign for each bound. */
    static pattern_t forms[AWARD_KINDS] = {
        {.source = "(?i)^" AMOUNT " +if +right$"},
        {.source = "(?i)^" AMOUNT " +at +" BOUND "$"},
        {.source = "(?i)^" AMOUNT " +from +" BOUND " +(?:up +|down +)?to +" BOUND "$"},
        {.source = "(?i)^" AMOUNT " +between +" BOUND " +and +" BOUND "$"},
    };
    for (award->kind = 0; award->kind < AWARD_KINDS; award->kind++) {
        g_auto(GStrv) parts = pattern_groups(&forms[award->kind], clause);
        if (!parts)
            continue;
        const bool has_from = award->kind != AWARD_RIGHT;
        const bool has_to = has_from && award->kind != AWARD_AT;
        award->points = number_decimal(parts[1]);
        award->from = has_from ? number_decimal(parts[2]) : 0.0;
        award->to = has_to ? number_decimal(parts[4]) : 0.0;
        award->is_percent = has_from && *parts[3] == '%';
        if (has_to && award->is_percent != (*parts[5] == '%'))
            return "only one of its numbers is a percentage; put % after both, or after neither";
        return award_fault(exercise, award);
    }
    return "write 10 if right, 5 at 300, 10 from 600 down to 300, or 2 between 900 and 1100";
}

static int place_in(GStrv list, const char *word)
{
    EACH (const char, item, list) {
        if (g_ascii_strcasecmp(item, word) == 0)
            return (int)item_index;
    }
    return -1;
}

static void load_points(loader_t *loader, const lab_exercise_t *exercise, const ini_entry_t *entry)
{
    static pattern_t comma_in_number = {.source = "\\d,\\d"};
    if (pattern_matches(&comma_in_number, entry->value)) {
        loader_fault(loader, "a comma between digits could part two clauses; write 60000 or 2.5, "
                             "and a space after each comma");
        return;
    }
    int variant = -1; /* these two stand for all, unless the selector names one */
    int size = -1;
    EACH (const char, word, arena_split(loader->arena, entry->selector, ", \t")) {
        if (variant < 0 && place_in(exercise->variants, word) >= 0)
            variant = place_in(exercise->variants, word);
        else if (size < 0 && place_in(exercise->sizes, word) >= 0)
            size = place_in(exercise->sizes, word);
        else
            loader_fault(loader,
                         "points[%s] fits no run; name one of the variants, one of the sizes, or "
                         "one of each",
                         entry->selector);
    }
    EACH (const char, clause, arena_split(loader->arena, entry->value, ",;")) {
        award_t award = {.size = size};
        const char *const fault = read_award(exercise, clause, &award);
        if (fault)
            loader_fault(loader, "\"%s\" gives no points: %s", clause, fault);
        for (; award.variant < exercise->variant_count; award.variant++) {
            if (variant < 0 || award.variant == (size_t)variant)
                g_array_append_val(exercise->awards, award);
        }
    }
}

static bool is_power_of_two(size_t number)
{
    return number > 0 && (number & (number - 1)) == 0;
}

static cache_geometry_t load_cache(loader_t *loader, const char *key)
{
    /* The groups: the size, its prefix, the ways (none if direct-mapped), and the line's bytes. */
    static pattern_t form = {.source = "(?i)^(\\d{1,7}) *(?:([KM])i?B?|B|bytes)[,; ]+"
                                       "(?:(\\d{1,3})[- ]ways?|direct[- ]mapped)[,; ]+"
                                       "(\\d{1,4})[- ]?(?:B|bytes?)(?: lines?)?$"};
    const char *const value = loader_value(loader, key);
    g_auto(GStrv) parts = value ? pattern_groups(&form, value) : NULL;
    if (value && !parts)
        loader_fault(loader, "this is no cache; write %s = 32 KiB, 8 ways, 64-byte lines", key);
    if (!parts)
        return (cache_geometry_t){0};
    const char prefix = g_ascii_toupper(*parts[2]);
    const size_t unit = prefix == 'M' ? 1024 * 1024 : prefix == 'K' ? 1024 : 1;
    const cache_geometry_t cache = {.bytes = unit * (size_t)number_decimal(parts[1]),
                                    .ways = *parts[3] ? (size_t)number_decimal(parts[3]) : 1,
                                    .line_bytes = (size_t)number_decimal(parts[4])};
    const size_t set_bytes = cache.ways * cache.line_bytes;
    if (!is_power_of_two(cache.line_bytes) || cache.line_bytes < LEAST_LINE_BYTES ||
        set_bytes == 0 || cache.bytes % set_bytes || !is_power_of_two(cache.bytes / set_bytes) ||
        cache.bytes == cache.line_bytes || cache.bytes > G_MAXINT32)
        loader_fault(loader,
                     "valgrind cannot simulate this cache; give it under 2 GiB, two lines or more "
                     "of 32, 64 or 128 bytes, and a number of sets that is a power of two");
    return cache;
}

static void load_score(loader_t *loader, lab_exercise_t *exercise)
{
    const int kind =
        loader_value(loader, "score") ? loader_choice(loader, "score", score_names) : SCORE_SPEEDUP;
    exercise->score = kind < 0 ? SCORE_INSTRUCTIONS : (score_kind_t)kind;
    exercise->d1 = load_cache(loader, "cache");
    exercise->ll = load_cache(loader, "last_cache");
    exercise->tolerance = loader_number(loader, "tolerance", 1);
    const char *const within = loader_value(loader, "within");
    exercise->is_in_region = within && g_ascii_strcasecmp(within, "region") == 0;
    exercise->functions = arena_split(loader->arena, exercise->is_in_region ? "" : within, ", \t");
    if (within && exercise->score == SCORE_SPEEDUP)
        loader_fault(loader, "within limits a count, and a speedup is of the driver's region; "
                             "remove it, or add a line such as score = instructions");
}

static void load_runs(loader_t *loader, lab_exercise_t *exercise)
{
    exercise->variants = load_items(loader, "variants", &words);
    exercise->variant_count = MAX(g_strv_length(exercise->variants), 1);
    exercise->checks = load_items(loader, "checks", &shapes);
    exercise->explain = *load_items(loader, "explain", &shapes);
    exercise->has_workloads = loader_value(loader, "workloads") != NULL;
    exercise->sizes = exercise->has_workloads ? load_items(loader, "workloads", &workloads)
                                              : load_items(loader, "sizes", &shapes);
    loader->line = loader->section->line;
    const bool has_further = *exercise->checks || exercise->explain;
    if (exercise->has_workloads ? has_further || ini_find(loader->section, "sizes")
                                : has_further && !*exercise->sizes)
        loader_fault(loader,
                     "checks and explain are further sizes; give sizes too, and no workloads");
    const size_t sizes = g_strv_length(exercise->sizes) + g_strv_length(exercise->checks);
    if (exercise->variant_count * sizes > EXERCISE_RUN_LIMIT)
        loader_fault(loader, "over the limit of %d variants x sizes; list fewer",
                     EXERCISE_RUN_LIMIT);
}

static void check_exercise(loader_t *loader, const lab_exercise_t *exercise)
{
    static pattern_t source = {.source = "^\\w[-.\\w]*\\.(c|cc|cpp|cxx|h|hpp)$"};
    loader->line = loader->section->line;
    if (!exercise->edit || !exercise->run || exercise->builds->len == 0) {
        loader_fault(loader, "an exercise needs three lines, such as edit = sum.c, build = cc -O2 "
                             "-o run driver.c {file}, and run = ./run {seed}");
        return;
    }
    check_use(loader, "variants", "{variant}");
    check_use(loader, "sizes", "{size}");
    check_use(loader, "workloads", "{pack}");
    g_autofree char *start = exercise_start_path(loader->lab, exercise);
    if (!pattern_matches(&source, loader_value(loader, "edit")) ||
        !g_file_test(start, G_FILE_TEST_IS_REGULAR))
        loader_fault(loader,
                     "%s is no C or C++ file beside " LAB_SETTINGS_FILE
                     "; put the starting code there, under that name",
                     exercise->edit);
    if (exercise->score != SCORE_SPEEDUP && strstr(loader_value(loader, "run"), "{steps}"))
        loader_fault(
            loader, "{steps} depends on the machine's speed, and a count must not; write a number");
    loader->line = loader->section->line;
    if (exercise->score != SCORE_SPEEDUP && exercise->awards->len == 0)
        loader_fault(loader,
                     "a count has no usual thresholds; add a line such as points = 10 at 300");
}

void load_exercise(loader_t *loader)
{
    arena_t *const arena = loader->arena;
    const ini_section_t *const section = loader->section;
    lab_exercise_t *const exercise =
        ARENA_MAKE(arena, lab_exercise_t, section->name, section,
                   .edit = ini_value(section, "edit"), .run = ini_value(section, "run"),
                   .check = ini_value(section, "check"), .note = ini_value(section, "note"),
                   .builds = arena_pointers(arena), .tests = arena_pointers(arena),
                   .rivals = arena_pointers(arena), .awards = arena_array(arena, sizeof(award_t)));
    g_ptr_array_add(loader->lab->exercises, exercise);
    load_runs(loader, exercise);
    load_score(loader, exercise);
    check_commands(loader, "{file}, {variant}, {size}, {plab}",
                   "{variant}, {size}, {pack}, {seed}, {steps}, {tolerance}, {plab}");
    EACH (ini_entry_t, entry, section->entries) {
        loader->line = entry->line;
        if (g_str_equal(entry->key, "points"))
            load_points(loader, exercise, entry);
        else if (g_str_equal(entry->key, "build"))
            g_ptr_array_add(exercise->builds, entry->value);
        else if (g_str_equal(entry->key, "test"))
            g_ptr_array_add(exercise->tests, entry->value);
        else if (g_str_equal(entry->key, "rival") && entry->selector)
            g_ptr_array_add(exercise->rivals, entry);
        else if (g_str_equal(entry->key, "rival"))
            loader_fault(loader, "a rival needs a name; write rival[NAME] = FILE");
    }
    check_exercise(loader, exercise);
    g_autoptr(GArray) awards = exercise_awards(exercise, loader->config);
    EACH (const award_t, award, awards)
        exercise->max_points += award->points;
}
