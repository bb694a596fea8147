#include "analysis/lab/exercises.h"

#include <math.h>
#include <string.h>

#include "analysis/core/process.h"
#include "analysis/lab/loader.h"
#include "common/number.h"
#include "common/text.h"

enum {
    EXERCISE_RUN_LIMIT = 60, /* variants x sizes */
    LEAST_LINE_BYTES = 32,   /* valgrind's: no register may be wider than a line */
};

const char *const score_names[SCORE_KINDS + 1] = {"speedup", "instructions", "l1_misses",
                                                  "ll_misses", "mispredictions"};

typedef struct {
    loader_t *loader;
    const ini_section_t *section;
    lab_exercise_t *exercise;
} reader_t;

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
        award_t award = {AWARD_RIGHT, config_number(config, "race", "right_points"), .variant = v,
                         .size = -1};
        g_array_append_val(awards, award);
        award.kind = AWARD_AT;
        award.points = config_number(config, "race", "threshold_points");
        for (guint i = 0; i < thresholds->len; i++) {
            award.from = g_array_index(thresholds, double, i);
            g_array_append_val(awards, award);
        }
    }
    return awards;
}

static int place_in(const char *const *list, const char *word)
{
    for (int i = 0; list[i]; i++) {
        if (g_ascii_strcasecmp(list[i], word) == 0)
            return i;
    }
    return -1;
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

/* A selector names a variant, a size, or one of each. -1 stands for all. */
static void read_selector(const reader_t *reader, const ini_entry_t *entry, int *variant, int *size)
{
    *variant = *size = -1;
    g_auto(GStrv) words = ini_split(entry->selector, ", \t");
    for (char **word = words; *word; word++) {
        const int as_variant = place_in((const char *const *)reader->exercise->variants, *word);
        const int as_size = place_in((const char *const *)reader->exercise->sizes, *word);
        if (as_variant >= 0 && *variant < 0)
            *variant = as_variant;
        else if (as_size >= 0 && *size < 0)
            *size = as_size;
        else
            loader_fault(reader->loader, entry->line,
                         "points[%s] fits no run; name one of the variants, one of the sizes, or "
                         "one of each",
                         entry->selector);
    }
}

static void read_points(const reader_t *reader, const ini_entry_t *entry)
{
    static pattern_t comma_in_number = {.source = "\\d,\\d"};
    lab_exercise_t *const exercise = reader->exercise;
    if (pattern_matches(&comma_in_number, entry->value)) {
        loader_fault(reader->loader, entry->line,
                     "a comma between digits could part two clauses; write 60000 or 2.5, and a "
                     "space after each comma");
        return;
    }
    int variant;
    int size;
    read_selector(reader, entry, &variant, &size);
    g_auto(GStrv) clauses = ini_split(entry->value, ",;");
    for (char **clause = clauses; *clause; clause++) {
        award_t award = {.size = size};
        const char *const fault = read_award(exercise, *clause, &award);
        if (fault)
            loader_fault(reader->loader, entry->line, "\"%s\" gives no points: %s", *clause, fault);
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

static cache_geometry_t read_cache(const reader_t *reader, const char *key)
{
    /* The groups: the size, its prefix, the ways (none if direct-mapped), and the line's bytes. */
    static pattern_t form = {.source = "(?i)^(\\d{1,7}) *(?:([KM])i?B?|B|bytes)[,; ]+"
                                       "(?:(\\d{1,3})[- ]ways?|direct[- ]mapped)[,; ]+"
                                       "(\\d{1,4})[- ]?(?:B|bytes?)(?: lines?)?$"};
    const ini_entry_t *const entry = ini_find(reader->section, key);
    g_auto(GStrv) parts = entry ? pattern_groups(&form, entry->value) : NULL;
    if (entry && !parts)
        loader_fault(reader->loader, entry->line,
                     "this is no cache; write %s = 32 KiB, 8 ways, 64-byte lines", key);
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
        loader_fault(reader->loader, entry->line,
                     "valgrind cannot simulate this cache; give it under 2 GiB, two lines or more "
                     "of 32, 64 or 128 bytes, and a number of sets that is a power of two");
    return cache;
}

static void read_score(const reader_t *reader)
{
    lab_exercise_t *const exercise = reader->exercise;
    const ini_entry_t *const score = ini_find(reader->section, "score");
    const int kind = score ? place_in(score_names, score->value) : SCORE_SPEEDUP;
    if (score && kind < 0)
        loader_fault(reader->loader, score->line,
                     "there is no score %s; choose speedup, instructions, l1_misses, ll_misses or "
                     "mispredictions",
                     score->value);
    exercise->score = kind < 0 ? SCORE_INSTRUCTIONS : (score_kind_t)kind;
    exercise->d1 = read_cache(reader, "cache");
    exercise->ll = read_cache(reader, "last_cache");

    const char *const within = ini_value(reader->section, "within");
    exercise->is_in_region = within && g_ascii_strcasecmp(within, "region") == 0;
    exercise->functions =
        loader_split(reader->loader, exercise->is_in_region ? "" : within, ", \t");
    if (within && exercise->score == SCORE_SPEEDUP)
        loader_fault(reader->loader, ini_find(reader->section, "within")->line,
                     "within limits a count, and a speedup is of the driver's region; remove it, "
                     "or add a line such as score = instructions");

    const ini_entry_t *const tolerance = ini_find(reader->section, "tolerance");
    exercise->tolerance = NAN;
    if (tolerance && !(number_parse_typed(tolerance->value, &exercise->tolerance) &&
                       exercise->tolerance >= 0.0 && exercise->tolerance <= 1.0))
        loader_fault(reader->loader, tolerance->line,
                     "the tolerance is no number from 0 to 1; write one such as 1e-9");
}

static void read_runs(const reader_t *reader)
{
    static pattern_t word = {.source = "^[-+=\\w][-+=.\\w]{0,39}$"};
    static pattern_t size = {.source = "^([1-9][\\dx]{0,29}|\\{\\w+\\})$"};
    static pattern_t workload = {.source = "^(mnist|emnist|cifar10|cifar100)$"};
    static const char remedy[] = "use whole numbers with no separators, 61x67, or {givens}";
    loader_t *const loader = reader->loader;
    const ini_section_t *const section = reader->section;
    lab_exercise_t *const exercise = reader->exercise;
    exercise->variants = loader_words(loader, section, "variants", &word, "use single words");
    exercise->variant_count = MAX(g_strv_length(exercise->variants), 1);
    exercise->checks = loader_words(loader, section, "checks", &size, remedy);
    exercise->explain = *loader_words(loader, section, "explain", &size, remedy);
    exercise->has_workloads = ini_find(section, "workloads") != NULL;
    exercise->sizes = exercise->has_workloads
                          ? loader_words(loader, section, "workloads", &workload,
                                         "choose from mnist, emnist, cifar10 and cifar100")
                          : loader_words(loader, section, "sizes", &size, remedy);
    if (exercise->has_workloads
            ? ini_find(section, "sizes") || *exercise->checks || exercise->explain
            : !*exercise->sizes && (*exercise->checks || exercise->explain))
        loader_fault(loader, section->line,
                     "checks and explain are further sizes; give sizes too, and no workloads");
    if (exercise->variant_count *
            (g_strv_length(exercise->sizes) + g_strv_length(exercise->checks)) >
        EXERCISE_RUN_LIMIT)
        loader_fault(loader, section->line, "over the limit of %d variants x sizes; list fewer",
                     EXERCISE_RUN_LIMIT);
}

static void read_entry(const reader_t *reader, const ini_entry_t *entry, GString *commands)
{
    const lab_exercise_t *const exercise = reader->exercise;
    const bool is_build = g_str_equal(entry->key, "build");
    if (g_str_equal(entry->key, "points"))
        read_points(reader, entry);
    if (!is_build && !g_strv_contains(ARGS("run", "test", "check", "rival"), entry->key))
        return;
    loader_check_command(
        reader->loader, entry,
        is_build ? ARGS("file", "variant", "size", "plab")
                 : ARGS("variant", "size", "pack", "seed", "steps", "tolerance", "plab"));
    if (is_build || g_str_equal(entry->key, "run"))
        g_string_append(commands, entry->value);
    if (is_build || g_str_equal(entry->key, "test"))
        g_ptr_array_add(is_build ? exercise->builds : exercise->tests, entry->value);
    if (g_str_equal(entry->key, "rival") && !entry->selector)
        loader_fault(reader->loader, entry->line, "a rival needs a name; write rival[NAME] = FILE");
    else if (g_str_equal(entry->key, "rival"))
        g_ptr_array_add(exercise->rivals, (void *)entry);
}

/* A list that no command uses would run the same thing under several names. */
static void check_use(const reader_t *reader, const char *commands, const char *key,
                      const char *placeholder)
{
    const ini_entry_t *const entry = ini_find(reader->section, key);
    if (!entry && strstr(commands, placeholder))
        loader_fault(reader->loader, reader->section->line, "%s stands for nothing; add %s = ...",
                     placeholder, key);
    if (entry && !strstr(commands, placeholder))
        loader_fault(reader->loader, entry->line,
                     "the %s would all run alike; put %s in run or build", key, placeholder);
}

static void check_whole(const reader_t *reader, const char *commands)
{
    static pattern_t source = {.source = "^\\w[-.\\w]*\\.(c|cc|cpp|cxx|h|hpp)$"};
    const lab_exercise_t *const exercise = reader->exercise;
    const size_t line = reader->section->line;
    if (!exercise->edit || !exercise->run || exercise->builds->len == 0) {
        loader_fault(reader->loader, line,
                     "an exercise needs three lines, such as edit = sum.c, build = cc -O2 -o run "
                     "driver.c {file}, and run = ./run {seed}");
        return;
    }
    g_autofree char *start = exercise_start_path(reader->loader->lab, exercise);
    if (!pattern_matches(&source, exercise->edit) || !g_file_test(start, G_FILE_TEST_IS_REGULAR))
        loader_fault(reader->loader, ini_find(reader->section, "edit")->line,
                     "%s is no C or C++ file beside " LAB_SETTINGS_FILE
                     "; put the starting code there, under that name",
                     exercise->edit);
    check_use(reader, commands, "variants", "{variant}");
    check_use(reader, commands, "sizes", "{size}");
    check_use(reader, commands, "workloads", "{pack}");
    if (exercise->score != SCORE_SPEEDUP && strstr(exercise->run, "{steps}"))
        loader_fault(
            reader->loader, ini_find(reader->section, "run")->line,
            "{steps} depends on the machine's speed, and a count must not; write a number");
    if (exercise->score != SCORE_SPEEDUP && exercise->awards->len == 0)
        loader_fault(reader->loader, line,
                     "a count has no usual thresholds; add a line such as points = 10 at 300");
}

void load_exercise(loader_t *loader, const ini_section_t *section)
{
    lab_exercise_t *const exercise = loader_new(loader, sizeof *exercise);
    *exercise = (lab_exercise_t){
        .name = section->name,
        .edit = ini_value(section, "edit"),
        .builds = loader_list(loader),
        .tests = loader_list(loader),
        .run = ini_value(section, "run"),
        .check = ini_value(section, "check"),
        .awards = arena_keep(loader->lab->arena, g_array_new(false, false, sizeof(award_t)),
                             (GDestroyNotify)g_array_unref),
        .rivals = loader_list(loader),
        .note = ini_value(section, "note"),
    };
    g_ptr_array_add(loader->lab->exercises, exercise);
    const reader_t reader = {loader, section, exercise};
    read_runs(&reader);
    read_score(&reader);
    g_autoptr(GString) commands = g_string_new(NULL);
    EACH (const ini_entry_t, entry, section->entries)
        read_entry(&reader, entry, commands);
    check_whole(&reader, commands->str);
    if (!loader_config(loader))
        return;
    g_autoptr(GArray) awards = exercise_awards(exercise, loader->config);
    for (guint i = 0; i < awards->len; i++)
        exercise->max_points += g_array_index(awards, award_t, i).points;
}
