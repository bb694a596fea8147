/* The plan of a race: line up, admit, time, count, and explain. */
#include <math.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/process.h"
#include "analysis/exercise/race.h"

enum {
    PACK_SAMPLES = 128,
    VALGRIND_PATIENCE = 24, /* in timeouts of a plain run */
    EXPLAINED_TURNS = 8,    /* the run that is sampled and traced, in timed runs */
};

/* A shorter run is mostly cold caches and page faults. */
static const double least_explained_s = 0.0002;

/* What the starting code is raced at when no file is named. */
static const char *const levels[] = {"-O0", "-O1", "-O2", "-O3", "-O3 -march=native", NULL};

static json_t *texts_json(char *const *texts)
{
    json_t *const array = json_array();
    for (; *texts; texts++)
        json_array_append_new(array, json_text(*texts));
    return array;
}

static void add_case(plan_t *plan, lineup_t *heat, size_t variant, const char *size)
{
    const lab_exercise_t *const exercise = heat->exercise;
    arena_t *const arena = heat->field->arena;
    const char *const label = exercise->variants[variant];
    case_t where = {.variant = variant, .pack = "", .whole = 1};
    where.size = arena_take(arena, givens_expand(heat->givens, size ? size : ""));
    where.name = label  ? arena_format(arena, "%s%s%s", label, size ? "-" : "", where.size)
                 : size ? where.size
                        : "run";
    /* A given may draw a size that is also listed, and each subject needs a name of its own. */
    EACH (const case_t, other, heat->cases) {
        if (g_str_equal(other->name, where.name))
            where.name = arena_format(arena, "%s-again", where.name);
    }
    if (exercise->has_workloads) {
        where.pack = plan_dataset(plan, size, PACK_SAMPLES)->pack_path;
        if (strstr(exercise->run, "{steps}"))
            where.whole = config_size(plan->config, "workloads", size);
        if (!plan->error)
            sandbox_show_file(&heat->field->sandbox, where.pack);
    }
    g_array_append_val(heat->cases, where);
    json_array_append_new(json_object_get(heat->record, "cases"),
                          json_pack("{s:o}", "name", json_text(where.name)));
}

static json_t *awards_json(const lineup_t *heat)
{
    json_t *const list = json_array();
    g_autoptr(GArray) awards = exercise_awards(heat->exercise, heat->field->config);
    EACH (const award_t, award, awards)
        json_array_append_new(list,
                              json_pack("{s:i, s:f, s:f, s:f, s:b, s:I, s:i}", "kind", award->kind,
                                        "points", award->points, "from", award->from, "to",
                                        award->to, "is_percent", award->is_percent, "variant",
                                        (json_int_t)award->variant, "size", award->size));
    return list;
}

/* The cache whose misses are scored, in words; "" for any other score. */
static const char *cache_text(const field_t *field, const lab_exercise_t *exercise)
{
    const bool is_last = exercise->score == SCORE_LL_MISSES;
    cache_geometry_t cache = is_last ? exercise->ll : exercise->d1;
    if (!cache.bytes)
        cache = cache_geometry(field->config, is_last ? "ll" : "d1");
    if (!is_last && exercise->score != SCORE_L1_MISSES)
        return "";
    return arena_format(field->arena, "%g KiB, %zu way%s and %zu-byte lines",
                        (double)cache.bytes / 1024, cache.ways, plural(cache.ways),
                        cache.line_bytes);
}

/* "-O2" if that is the last level among the build's words; "" if it has none. */
static const char *level_of(const lineup_t *heat)
{
    const char *level = "";
    EACH (const char, build, heat->exercise->builds) {
        const char *const last = g_strrstr(build, " -O");
        if (last)
            level = arena_take(heat->field->arena, g_strndup(last + 1, strcspn(last + 1, " \t")));
    }
    return level;
}

static racer_t *add_racer(lineup_t *heat, const char *name, racer_t model)
{
    field_t *const field = heat->field;
    racer_t *const racer = ARENA_NEW(field->arena, racer_t, 1);
    *racer = model;
    racer->heat = heat;
    racer->index = field->racers->len;
    racer->file.exercise = heat->exercise;
    racer->steps = ARENA_NEW(field->arena, size_t, heat->cases->len);
    racer->rooms =
        arena_keep(field->arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   (GDestroyNotify)g_hash_table_unref);
    const bool is_entry = racer->role == ROLE_ENTRY;
    const char *const cc = racer->command ? NULL : racer_compiler(racer);
    racer->record = json_keep(
        field->arena,
        json_pack("{s:o, s:s, s:I, s:o, s:o, s:o, s:o}", "name", json_text(name), "role",
                  race_role_names[racer->role], "heat", (json_int_t)heat->index, "student",
                  json_text(racer->file.student), "file",
                  json_text(is_entry ? racer->file.name : NULL), "cc", json_text(cc), "flags",
                  json_text(is_entry && racer->flags ? racer->flags : level_of(heat))));
    if (cc)
        sandbox_show_compiler(&field->sandbox, cc);
    g_ptr_array_add(field->racers, racer);
    return racer;
}

/* "FILE FLAGS" is built as an entry is. Anything else is a command, which reports its own time. */
static void add_rival(lineup_t *heat, const ini_entry_t *rival)
{
    const field_t *const field = heat->field;
    const size_t length = strcspn(rival->value, " \t");
    GString *const first =
        g_string_append_len(arena_string(field->arena), rival->value, (gssize)length);
    racer_t racer = {.role = ROLE_RIVAL, .command = rival->value};
    if (g_regex_match_simple("\\.(c|cc|cpp|cxx)$", first->str, G_REGEX_RAW, 0)) {
        g_string_replace(first, "{plab}", arena_take(field->arena, home_path(".")), 0);
        g_autofree char *folder = g_canonicalize_filename(field->request->lab->folder, NULL);
        racer.file.name = first->str;
        racer.file.path = arena_take(field->arena, g_canonicalize_filename(first->str, folder));
        racer.flags = rival->value[length] ? rival->value + length : NULL;
        racer.command = NULL;
        /* A private one is not in a handout. */
        if (field->request->lab->is_handout && !g_file_test(racer.file.path, G_FILE_TEST_EXISTS))
            return;
    }
    add_racer(heat, rival->selector, racer);
}

/* "textbook" for textbook.c */
static const char *stem_of(const lineup_t *heat)
{
    const char *const edit = heat->exercise->edit;
    return arena_take(heat->field->arena, g_strndup(edit, (size_t)(strrchr(edit, '.') - edit)));
}

static lineup_t *add_heat(plan_t *plan, field_t *field, const lab_exercise_t *exercise,
                          const givens_t *givens)
{
    lineup_t *const heat = ARENA_NEW(field->arena, lineup_t, 1);
    *heat = (lineup_t){field,
                       exercise,
                       givens,
                       field->heats->len,
                       exercise->tolerance,
                       .cases = arena_array(field->arena, sizeof(case_t))};
    if (isnan(heat->tolerance) || field->request->has_tolerance)
        heat->tolerance = config_number(field->config, "race", "tolerance");
    heat->references =
        arena_keep(field->arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                   (GDestroyNotify)g_hash_table_unref);
    heat->record = json_pack(
        "{s:s, s:s, s:b, s:o, s:s, s:f, s:o, s:b, s:b, s:o, s:[], s:o}", "exercise", exercise->name,
        "score", score_names[exercise->score], "is_in_region", exercise->is_in_region, "functions",
        texts_json(exercise->functions), "cache", cache_text(field, exercise), "tolerance",
        heat->tolerance, "note", json_text(exercise->note), "has_seed",
        strstr(exercise->run, "{seed}") != NULL, "has_workloads", exercise->has_workloads,
        "variants", texts_json(exercise->variants), "cases", "awards", awards_json(heat));
    json_array_append_new(json_object_get(plan->notes, "heats"), heat->record);
    g_ptr_array_add(field->heats, heat);
    for (size_t variant = 0; variant < heat->exercise->variant_count; variant++) {
        for (size_t size = 0; size < MAX(g_strv_length(exercise->sizes), 1); size++)
            add_case(plan, heat, variant, exercise->sizes[size]);
    }
    const char *const start =
        arena_take(field->arena, exercise_start_path(field->request->lab, exercise));
    heat->baseline = add_racer(
        heat, g_strchomp(arena_format(field->arena, "%s %s", stem_of(heat), level_of(heat))),
        (racer_t){.role = ROLE_BASELINE, .file = {.name = start, .path = start}});
    return heat;
}

/* All that givens can change in an exercise, with one student's in it. The caller owns it. */
static char *drawn_text(const lab_t *lab, const lab_exercise_t *exercise, const givens_t *givens)
{
    g_autoptr(GString) text = g_string_new(exercise->name);
    EACH (const ini_section_t, section, lab->sections) {
        if (!g_str_equal(section->kind, "exercise") || !g_str_equal(section->name, exercise->name))
            continue;
        EACH (const ini_entry_t, entry, section->entries)
            g_string_append_printf(text, "\n%s", entry->value);
    }
    return givens_expand(givens, text->str);
}

/* A name has the compiler and the flags only where they tell entries apart. */
static void add_entries(lineup_t *heat, race_file_t file)
{
    const race_request_t *const request = heat->field->request;
    const bool is_start = !file.path && !file.problem;
    const char *const *const flag_sets = request->flags ? request->flags : is_start ? levels : NULL;
    file.path = is_start ? heat->baseline->file.path : file.path;
    for (size_t c = 0; c == 0 || (request->compilers && request->compilers[c]); c++) {
        for (size_t f = 0; f == 0 || (flag_sets && flag_sets[f]); f++) {
            const racer_t racer = {.role = ROLE_ENTRY,
                                   .file = file,
                                   .cc = request->compilers ? request->compilers[c] : NULL,
                                   .flags = flag_sets ? flag_sets[f] : NULL};
            const bool is_usual_cc =
                !racer.cc || g_strcmp0(racer.cc, racer_compiler(heat->baseline)) == 0;
            if (is_start && is_usual_cc && g_strcmp0(racer.flags, level_of(heat)) == 0)
                continue;
            GString *const name = arena_string(heat->field->arena);
            g_string_append(name, is_start ? stem_of(heat) : file.name);
            if (racer.cc && (request->compilers[1] || (is_start && !is_usual_cc)))
                g_string_append_printf(name, " %s", racer.cc);
            if (flag_sets && (flag_sets[1] || is_start))
                g_string_append_printf(name, " %s", racer.flags);
            add_racer(heat, name->str, racer);
        }
    }
}

/* Students whose givens make no difference to an exercise share its heat. */
static bool line_up(plan_t *plan, field_t *field, GError **error)
{
    const lab_t *const lab = field->request->lab;
    g_autoptr(GHashTable) heats = g_hash_table_new(g_str_hash, g_str_equal);
    const givens_t *const unknown =
        arena_keep(field->arena, givens_draw(lab, NULL), (GDestroyNotify)givens_free);
    const givens_t *const anybodys =
        arena_keep(field->arena, givens_draw(lab, "0"), (GDestroyNotify)givens_free);
    EACH (const race_file_t, file, field->request->files) {
        const givens_t *const givens =
            file->id
                ? arena_keep(field->arena, givens_draw(lab, file->id), (GDestroyNotify)givens_free)
                : anybodys;
        char *const key = arena_take(field->arena, drawn_text(lab, file->exercise, givens));
        g_autofree char *undrawn = drawn_text(lab, file->exercise, unknown);
        if (!file->id && !file->problem && !g_str_equal(key, undrawn))
            return fail_input(error,
                              "[exercise %s] differs from student to student; pass --student ID",
                              file->exercise->name);
        if (!g_hash_table_contains(heats, key))
            g_hash_table_insert(heats, key, add_heat(plan, field, file->exercise, givens));
        add_entries(g_hash_table_lookup(heats, key), *file);
    }
    field->entered = field->racers->len - field->heats->len;
    EACH (lineup_t, heat, field->heats) {
        EACH (const ini_entry_t, rival, heat->exercise->rivals)
            add_rival(heat, rival);
    }
    json_t *const entries = json_object_get(plan->notes, "entries");
    size_t timed = 0;
    size_t counted = 0;
    EACH (const racer_t, racer, field->racers) {
        json_array_append(entries, racer->record);
        if (racer->role == ROLE_ENTRY && racer->heat->exercise->score == SCORE_SPEEDUP)
            timed++;
        else
            counted += racer->heat->cases->len;
    }
    return (timed <= RACE_TIMED_LIMIT && counted <= RACE_CASE_LIMIT) ||
           fail_input(error,
                      "a race holds %d timed entries and %d counted cases, and this has %zu and "
                      "%zu; race one --exercise at a time, or a part of the class",
                      RACE_TIMED_LIMIT, RACE_CASE_LIMIT, timed, counted);
}

static bool admit_baseline(size_t index, void *context, GError **error)
{
    const lineup_t *const heat = ((const field_t *)context)->heats->pdata[index];
    collector_progress(heat->field->collector, "building the starting code of %s",
                       heat->exercise->name);
    return racer_admit(heat->baseline, error);
}

static bool admit_other(size_t index, void *context, GError **error)
{
    racer_t *const racer = ((const field_t *)context)->racers->pdata[index];
    if (racer->role == ROLE_BASELINE)
        return true;
    collector_progress(racer->heat->field->collector, "building and checking %s",
                       json_get_text(racer->record, "name"));
    return racer_admit(racer, error);
}

static bool has_few_entries(const field_t *field)
{
    return field->entered <= config_size(field->config, "race", "modelled");
}

static bool is_running(const racer_t *racer)
{
    return json_object_size(json_object_get(racer->record, "stops")) <
           racer->heat->exercise->variant_count;
}

static bool has_entries_left(const lineup_t *heat)
{
    bool has_entries = false;
    EACH (const racer_t, racer, heat->field->racers) {
        if (racer->heat == heat && racer->role == ROLE_ENTRY && is_running(racer))
            return true;
        has_entries |= racer->heat == heat && racer->role == ROLE_ENTRY;
    }
    return !has_entries;
}

/* Driver and sandbox take time too, which a driver with no clock of its own leaves in. */
static subject_t idle_subject(const lineup_t *heat, size_t group)
{
    subject_t idle =
        racer_subject(heat->baseline, g_array_index(heat->cases, case_t, 0), STAGE_TIMING, 1);
    return (subject_t){.name = arena_format(heat->field->arena, RACE_IDLE_SUBJECT, heat->index),
                       .argv = arena_keep(heat->field->arena, g_strsplit("true", " ", -1),
                                          (GDestroyNotify)g_strfreev),
                       .cwd = idle.cwd,
                       .wrapper = idle.wrapper,
                       .group = group};
}

static void plan_timing(plan_t *plan, const lineup_t *heat)
{
    const config_t *const config = plan->config;
    step_t *const step = plan_step(plan, (step_t){STEP_TIME, .is_optional = true});
    step->timing = (timing_t){.rounds = config_size(config, "race", "rounds"),
                              .tight = config_number(config, "race", "tight_pct") / 100.0,
                              .with_clock = true};
    EACH (racer_t, racer, heat->field->racers) {
        if (racer->heat != heat || !is_running(racer))
            continue;
        step->timing.limit_s += config_number(config, "race", "limit_s");
        EACH (const case_t, where, heat->cases) {
            if (racer_is_stopped(racer, where->variant))
                continue;
            subject_t subject =
                racer_subject(racer, *where, STAGE_TIMING, racer->steps[where_index]);
            subject.group = where_index;
            step_add(step, subject);
        }
    }
    if (!heat->has_clock)
        step_add(step, idle_subject(heat, heat->cases->len));
}

/*
 * A score is counted in the whole program, which also shows work that is done elsewhere in it. In a
 * region that takes a second run, on the same seed.
 */
static void add_counted(step_t *step, racer_t *racer)
{
    static const char *const no_region[] = {"PLAB_NO_REGION=1", NULL};
    const lineup_t *const heat = racer->heat;
    EACH (const case_t, where, heat->cases) {
        if (racer_is_stopped(racer, where->variant))
            continue;
        subject_t subject = racer_subject(racer, *where, STAGE_COUNTING, racer->steps[where_index]);
        subject.timeout_s *= VALGRIND_PATIENCE;
        subject.env = step->counting.is_whole ? no_region : NULL;
        /* A child could do the work, and end before callgrind has written its counts. */
        room_t *const room = ARENA_NEW(heat->field->arena, room_t, 1);
        *room = *room_of(racer, *where, false);
        room->wrapper.is_alone = heat->is_alone && heat->exercise->score != SCORE_SPEEDUP;
        subject.wrapper = &room->wrapper;
        if (step->counting.is_whole && heat->exercise->is_in_region)
            subject.name = arena_format(heat->field->arena, "%s" RACE_WHOLE_SUFFIX, subject.name);
        step_add(step, subject);
    }
}

static void plan_counts(plan_t *plan, const lineup_t *heat, bool is_whole)
{
    const lab_exercise_t *const exercise = heat->exercise;
    const bool is_scored = exercise->score != SCORE_SPEEDUP;
    step_t *const step = plan_step(plan, (step_t){STEP_COUNT, .is_optional = true});
    step->counting = (counting_t){.wanted = COUNTS_OF_L1,
                                  /* Over a whole program, counters would count the sandbox too. */
                                  .is_simulated = is_scored || is_whole,
                                  .is_required = is_scored,
                                  .is_whole = is_whole,
                                  .d1 = exercise->d1,
                                  .ll = exercise->ll};
    /* Exact instructions take a disassembly of each run, which a class scored otherwise is spared.
     */
    if (!is_scored || exercise->score == SCORE_INSTRUCTIONS || has_few_entries(heat->field))
        step->counting.wanted |= COUNT_BIT(COUNT_INSTRUCTIONS);
    if (!is_scored || exercise->score == SCORE_MISPREDICTIONS)
        step->counting.wanted |= COUNT_BIT(is_scored ? COUNT_BRANCH_MISSES : COUNT_CYCLES);
    size_t left = is_scored ? SIZE_MAX : config_size(plan->config, "race", "explained");
    EACH (racer_t, racer, heat->field->racers) {
        if (racer->heat != heat || racer->role == ROLE_RIVAL || left == 0 || !is_running(racer))
            continue;
        left -= racer->role == ROLE_ENTRY;
        add_counted(step, racer);
    }
}

/* The case whose whole took it longest; NULL if none was timed, or it is too short to explain. */
static const case_t *longest_case(const plan_t *plan, const racer_t *racer)
{
    const case_t *longest = NULL;
    double longest_s = 0.0;
    EACH (const case_t, where, racer->heat->cases) {
        g_autofree char *name = g_strdup_printf("e%zu-%s", racer->index, where->name);
        const json_t *const timed = json_object_get(plan_entry(plan, name), "timed");
        const json_t *const region = json_object_get(json_object_get(timed, "output"), "region");
        const double seconds =
            json_get_number(region, racer->heat->has_clock ? "own_s" : "outside_cpu_s") *
            (double)where->whole / (double)racer->steps[where_index];
        if (seconds > longest_s && !racer_is_stopped(racer, where->variant)) {
            longest = where;
            longest_s = seconds;
        }
    }
    if (!longest || longest_s >= least_explained_s || racer->heat->exercise->explain ||
        strstr(racer->heat->exercise->run, "{steps}"))
        return longest;
    json_object_set_new(racer->record, "explained", json_pack("{s:b}", "is_short", true));
    return NULL;
}

/* Nothing is scored on these runs, so they are plain commands, with no referee. */
static subject_t explained_subject(const plan_t *plan, racer_t *racer, const case_t *longest)
{
    const lineup_t *const heat = racer->heat;
    case_t where = *longest;
    const size_t steps = racer->steps[longest - (const case_t *)(void *)heat->cases->data];
    if (heat->exercise->explain) {
        where.size =
            arena_take(heat->field->arena, givens_expand(heat->givens, heat->exercise->explain));
        where.name = arena_format(heat->field->arena, "%s-explained", where.name);
    }
    const subject_t run = racer_subject(racer, where, STAGE_COUNTING, EXPLAINED_TURNS * steps);
    const char *const variant = heat->exercise->variants[where.variant];
    json_object_set_new(racer->record, "explained",
                        json_pack("{s:s, s:o, s:o}", "subject", run.name, "variant",
                                  json_text(variant), "size", json_text(where.size)));
    const double sampled_s = config_number(plan->config, "race", "sampled_s");
    return (subject_t){.name = run.name,
                       .argv = run.argv,
                       .cwd = run.cwd,
                       .wrapper = run.wrapper,
                       .has_region = heat->has_clock || heat->exercise->is_in_region,
                       .sampled_s = sampled_s,
                       .timeout_s = run.timeout_s + 4.0 * sampled_s};
}

/* A score that rests on a baseline which failed would be nobody's fault but the machine's. */
static bool check_baselines(plan_t *plan, void *context, GError **error)
{
    const field_t *const field = context;
    EACH (const lineup_t, heat, field->heats) {
        const bool is_counted = heat->exercise->score != SCORE_SPEEDUP;
        EACH (const case_t, where, heat->cases) {
            g_autofree char *name = g_strdup_printf("e%zu-%s", heat->baseline->index, where->name);
            const json_t *const failures = json_object_get(plan_entry(plan, name), "failures");
            const char *const why = json_get_text(
                failures, is_counted && !json_object_get(failures, "time") ? "counts" : "time");
            if (*why)
                return fail_machine(error,
                                    "the starting code of [exercise %s] could not be measured: %s",
                                    heat->exercise->name, why);
        }
    }
    return true;
}

static bool plan_after_timing(plan_t *plan, void *context, GError **error G_GNUC_UNUSED)
{
    const field_t *const field = context;
    step_t *const sampling =
        plan_step(plan, (step_t){STEP_PROFILE, .is_optional = true, .samples = SIZE_MAX});
    size_t left = config_size(plan->config, "race", "explained");
    EACH (racer_t, racer, field->racers) {
        const case_t *const longest =
            racer->role == ROLE_ENTRY && left > 0 ? longest_case(plan, racer) : NULL;
        if (longest) {
            step_add(sampling, explained_subject(plan, racer, longest));
            left--;
        }
    }
    /* After the samples, whose lines then get their counts. */
    EACH (const lineup_t, heat, field->heats) {
        const bool is_counted = heat->exercise->score != SCORE_SPEEDUP;
        if (has_entries_left(heat) && (is_counted ? heat->exercise->is_in_region : heat->has_clock))
            plan_counts(plan, heat, false);
        if (has_entries_left(heat) && (is_counted || !heat->has_clock))
            plan_counts(plan, heat, true);
    }
    plan_call(plan, check_baselines, context);
    if (has_few_entries(field))
        plan_step_for(plan, (step_t){STEP_MODEL, .is_optional = true}, sampling);
    return true;
}

static bool admit_all(field_t *field, GError **error)
{
    if (!parallel_run(field->heats->len, admit_baseline, field, error))
        return false;
    EACH (const lineup_t, heat, field->heats) {
        if (!racer_calibrate(heat->baseline, error))
            return false;
    }
    if (!parallel_run(field->racers->len, admit_other, field, error))
        return false;
    EACH (racer_t, racer, field->racers) {
        if (racer->command && has_entries_left(racer->heat) && !racer_calibrate(racer, error))
            return false;
    }
    return true;
}

static bool require_tools(const plan_t *plan, const race_request_t *request, GError **error)
{
    EACH (const race_file_t, file, request->files) {
        const score_kind_t score = file->exercise->score;
        if ((score != SCORE_SPEEDUP && !collector_require(plan->collector, "valgrind", error)) ||
            (score == SCORE_INSTRUCTIONS && !collector_require(plan->collector, "objdump", error)))
            return false;
    }
    return true;
}

static bool start_race(plan_t *plan, void *context, GError **error)
{
    field_t *const field = context;
    if (!require_tools(plan, field->request, error) ||
        !sandbox_open(&field->sandbox, plan, error) || !line_up(plan, field, error))
        return false;
    json_object_set_new(plan->notes, "isolation",
                        json_string(field->sandbox.has_bubblewrap ? "under bubblewrap"
                                    : field->sandbox.changes_user
                                        ? "as another user, with no sandbox"
                                        : "with no sandbox"));
    /* A workload could not be loaded, and the engine reports that. */
    if (plan->error)
        return true;
    if (!admit_all(field, error))
        return false;
    EACH (const lineup_t, heat, field->heats) {
        if (has_entries_left(heat) &&
            (heat->exercise->score == SCORE_SPEEDUP || has_few_entries(field)))
            plan_timing(plan, heat);
    }
    plan_call(plan, plan_after_timing, field);
    return true;
}

void race_plan(plan_t *plan)
{
    const race_request_t *const request = plan->request;
    field_t *const field = ARENA_NEW(plan->arena, field_t, 1);
    *field = (field_t){request,
                       plan->collector,
                       plan->config,
                       plan->arena,
                       .secret = g_random_int(),
                       .heats = arena_pointers(plan->arena),
                       .racers = arena_pointers(plan->arena)};
    json_object_update_new(
        plan->notes, json_pack("{s:[], s:[], s:o}", "heats", "entries", "attempts",
                               request->is_class ? json_array() : race_attempts(request->out_dir)));
    plan_call(plan, start_race, field);
}
