/* The plan of a race: line up, admit, time, count, and explain. */
#include "analysis/exercise/field.h"
#include "analysis/measure/measure.h"

enum {
    PACK_SAMPLES = 128,
    VALGRIND_PATIENCE = 24, /* in timeouts of a plain run */
    EXPLAINED_TURNS = 8,    /* the run that is sampled and traced, in timed runs */
};

/* A shorter run is mostly cold caches and page faults. */
static const double least_explained_s = 0.0002;

/* What the starting code is raced at when no file is named. */
static const char *const levels[] = {"-O0", "-O1", "-O2", "-O3", "-O3 -march=native", NULL};

/* ---- Lining up ---- */

/* `size` is NULL if the exercise has none. */
static void add_case(lineup_t *heat, size_t variant, const char *size)
{
    plan_t *const plan = heat->field->plan;
    const char *const label = heat->exercise->variants[variant];
    case_t where = {.variant = variant, .pack = "", .whole = 1};
    where.size = arena_take(plan->arena, givens_expand(heat->givens, size ? size : ""));
    where.name = size ? where.size : "run";
    if (label)
        where.name = arena_format(plan->arena, "%s%s%s", label, size ? "-" : "", where.size);
    /* A given may draw a size that is also listed, and each subject needs a name of its own. */
    while (FIND_BY(heat->cases, case_t, name, where.name))
        where.name = arena_format(plan->arena, "%s-again", where.name);
    if (heat->exercise->has_workloads) {
        where.pack = plan_dataset(plan, size, PACK_SAMPLES)->pack_path;
        if (strstr(heat->exercise->run, "{steps}"))
            where.whole = config_size(plan->config, "workloads", size);
        if (!plan->error)
            sandbox_show_file(&heat->field->sandbox, where.pack);
    }
    g_array_append_val(heat->cases, where);
}

/* The cache whose misses are scored, in words; "" for any other score. */
static const char *cache_text(const plan_t *plan, const lab_exercise_t *exercise)
{
    const bool is_last = exercise->score == SCORE_LL_MISSES;
    if (!is_last && exercise->score != SCORE_L1_MISSES)
        return "";
    cache_geometry_t cache = is_last ? exercise->ll : exercise->d1;
    if (!cache.bytes)
        cache = cache_geometry(plan->config, is_last ? "ll" : "d1");
    return arena_format(plan->arena, "%g KiB, %zu way%s and %zu-byte lines",
                        (double)cache.bytes / 1024, cache.ways, plural(cache.ways),
                        cache.line_bytes);
}

static json_t *heat_record(const plan_t *plan, const lineup_t *heat)
{
    const lab_exercise_t *const exercise = heat->exercise;
    json_t *const record = json_pack(
        "{s:s, s:s, s:b, s:o, s:s, s:f, s:o, s:b, s:b, s:o}", "exercise", exercise->name, "score",
        score_names[exercise->score], "is_in_region", exercise->is_in_region, "functions",
        json_texts((const char *const *)exercise->functions), "cache", cache_text(plan, exercise),
        "tolerance", heat->tolerance, "note", json_text(exercise->note), "has_seed",
        strstr(exercise->run, "{seed}") != NULL, "has_workloads", exercise->has_workloads,
        "variants", json_texts((const char *const *)exercise->variants));
    EACH (const case_t, where, heat->cases)
        json_push(record, "cases", json_pack("{s:o}", "name", json_text(where->name)));
    g_autoptr(GArray) awards = exercise_awards(exercise, plan->config);
    EACH (const award_t, award, awards)
        json_push(record, "awards",
                  json_pack("{s:i, s:f, s:f, s:f, s:b, s:I, s:i}", "kind", award->kind, "points",
                            award->points, "from", award->from, "to", award->to, "is_percent",
                            award->is_percent, "variant", (json_int_t)award->variant, "size",
                            award->size));
    return record;
}

static racer_t *add_racer(lineup_t *heat, const char *name, racer_t model)
{
    field_t *const field = heat->field;
    arena_t *const arena = field->plan->arena;
    racer_t *const racer = arena_take(arena, g_memdup2(&model, sizeof model));
    racer->plan = field->plan;
    racer->heat = heat;
    racer->exercise = heat->exercise;
    racer->index = field->racers->len;
    racer->steps = ARENA_NEW(arena, size_t, heat->cases->len);
    racer->rooms = arena_table(arena);
    racer->compiler = racer->command ? NULL : racer_compiler(racer);
    if (racer->compiler)
        sandbox_show_compiler(&field->sandbox, racer->compiler);
    const bool is_entry = racer->role == ROLE_ENTRY;
    racer->record =
        json_pack("{s:o, s:s, s:I, s:o, s:o, s:o, s:o}", "name", json_text(name), "role",
                  race_role_names[racer->role], "heat", (json_int_t)heat->index, "student",
                  json_text(racer->file.student), "file",
                  json_text(is_entry ? racer->file.name : NULL), "cc", json_text(racer->compiler),
                  "flags", json_text(is_entry && racer->flags ? racer->flags : heat->level));
    json_push(field->plan->notes, "entries", racer->record);
    g_ptr_array_add(field->racers, racer);
    g_ptr_array_add(heat->racers, racer);
    return racer;
}

/* "FILE FLAGS" is built as an entry is. Anything else is a command, which reports its own time. */
static void add_rival(lineup_t *heat, const ini_entry_t *rival)
{
    static pattern_t file_and_flags = {.source = "(?s)^([^ \t]*\\.(?:c|cc|cpp|cxx))([ \t].*)?$"};
    static pattern_t home = {.source = "\\{plab\\}"};
    arena_t *const arena = heat->field->plan->arena;
    const lab_t *const lab = heat->field->request->lab;
    GStrv parts = arena_groups(arena, &file_and_flags, rival->value);
    racer_t racer = {.role = ROLE_RIVAL, .command = parts ? NULL : rival->value};
    if (parts) {
        g_autofree char *folder = g_canonicalize_filename(lab->folder, NULL);
        racer.file.name = arena_replace(arena, &home, parts[1], arena_take(arena, home_path(".")));
        racer.file.path = arena_take(arena, g_canonicalize_filename(racer.file.name, folder));
        racer.flags = parts[2];
    }
    /* A private one is not in a handout. */
    if (!parts || !lab->is_handout || g_file_test(racer.file.path, G_FILE_TEST_EXISTS))
        add_racer(heat, rival->selector, racer);
}

/* "textbook" for textbook.c */
static const char *stem_of(const lineup_t *heat)
{
    const char *const edit = heat->exercise->edit;
    return arena_prefix(heat->field->plan->arena, edit, (size_t)(strrchr(edit, '.') - edit));
}

static lineup_t *add_heat(field_t *field, const lab_exercise_t *exercise, const givens_t *givens)
{
    const plan_t *const plan = field->plan;
    arena_t *const arena = plan->arena;
    lineup_t *const heat = ARENA_MAKE(
        arena, lineup_t, field, exercise, givens, field->heats->len,
        .is_counted = exercise->score != SCORE_SPEEDUP, .tolerance = exercise->tolerance,
        .level = "", .cases = arena_array(arena, sizeof(case_t)), .racers = arena_pointers(arena));
    g_ptr_array_add(field->heats, heat);
    if (isnan(heat->tolerance) || field->request->has_tolerance)
        heat->tolerance = config_number(plan->config, "race", "tolerance");
    heat->references =
        arena_keep(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                   (GDestroyNotify)g_hash_table_unref);
    EACH (const char, build, exercise->builds) {
        const char *const last = g_strrstr(build, " -O");
        if (last)
            heat->level = arena_prefix(arena, last + 1, strcspn(last + 1, " \t"));
    }
    for (size_t variant = 0; variant < exercise->variant_count; variant++) {
        for (size_t size = 0; size < MAX(g_strv_length(exercise->sizes), 1); size++)
            add_case(heat, variant, exercise->sizes[size]);
    }
    json_push(plan->notes, "heats", heat_record(plan, heat));
    const char *const start = arena_take(arena, exercise_start_path(field->request->lab, exercise));
    heat->baseline =
        add_racer(heat, g_strchomp(arena_format(arena, "%s %s", stem_of(heat), heat->level)),
                  (racer_t){.role = ROLE_BASELINE, .file = {.name = start, .path = start}});
    return heat;
}

/* A name has the compiler and the flags only where they tell entries apart. */
static void add_entries(lineup_t *heat, race_file_t file)
{
    const race_request_t *const request = heat->field->request;
    const bool is_start = !file.path && !file.problem;
    /* Where none is asked for, the one choice is NULL. */
    const char *const *const none = ARGS(NULL);
    const char *const *const compilers = request->compilers ? request->compilers : none;
    const char *const *const usual_flags = is_start ? levels : none;
    const char *const *const flag_sets = request->flags ? request->flags : usual_flags;
    if (is_start)
        file.path = heat->baseline->file.path;
    for (const char *const *cc = compilers; cc == compilers || *cc; cc++) {
        for (const char *const *flags = flag_sets; flags == flag_sets || *flags; flags++) {
            const bool is_usual_cc = !*cc || g_strcmp0(*cc, heat->baseline->compiler) == 0;
            if (is_start && is_usual_cc && g_str_equal(*flags, heat->level))
                continue;
            g_autoptr(GString) name = g_string_new(is_start ? stem_of(heat) : file.name);
            if (compilers[1] || (is_start && !is_usual_cc))
                g_string_append_printf(name, " %s", *cc);
            if (flag_sets[1] || is_start)
                g_string_append_printf(name, " %s", *flags);
            add_racer(heat, name->str,
                      (racer_t){.role = ROLE_ENTRY, .file = file, .cc = *cc, .flags = *flags});
        }
    }
}

static const givens_t *drawn_for(const field_t *field, const char *id)
{
    return ARENA_MAKE(field->plan->arena, givens_t, field->request->lab, id);
}

/* All that givens can change in an exercise, with one student's in it. */
static char *drawn_text(arena_t *arena, const lab_exercise_t *exercise, const givens_t *givens)
{
    g_autoptr(GString) text = g_string_new(exercise->name);
    EACH (const ini_entry_t, entry, exercise->section->entries)
        g_string_append_printf(text, "\n%s", entry->value);
    return arena_take(arena, givens_expand(givens, text->str));
}

/* Students whose givens make no difference to an exercise share its heat. */
static bool line_up(field_t *field, GError **error)
{
    const plan_t *const plan = field->plan;
    GHashTable *const heats = arena_table(plan->arena);
    const givens_t *const undrawn = drawn_for(field, NULL);
    EACH (const race_file_t, file, field->request->files) {
        const givens_t *const givens = drawn_for(field, file->id ? file->id : "0");
        char *const key = drawn_text(plan->arena, file->exercise, givens);
        if (!file->id && !file->problem &&
            !g_str_equal(key, drawn_text(plan->arena, file->exercise, undrawn)))
            return fail_input(error,
                              "[exercise %s] differs from student to student; pass --student ID",
                              file->exercise->name);
        if (!g_hash_table_contains(heats, key))
            g_hash_table_insert(heats, key, add_heat(field, file->exercise, givens));
        add_entries(g_hash_table_lookup(heats, key), *file);
    }
    field->is_small =
        field->racers->len - field->heats->len <= config_size(plan->config, "race", "modelled");
    EACH (lineup_t, heat, field->heats) {
        EACH (const ini_entry_t, rival, heat->exercise->rivals)
            add_rival(heat, rival);
    }
    size_t timed = 0;
    size_t counted = 0;
    EACH (const racer_t, racer, field->racers) {
        if (racer->role == ROLE_ENTRY && !racer->heat->is_counted)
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

/* ---- The steps ---- */

static void plan_admissions(const field_t *field, bool of_baselines)
{
    step_t *const step = plan_step(field->plan, (step_t){.kind = STEP_BUILD});
    EACH (racer_t, racer, field->racers) {
        if ((racer->role == ROLE_BASELINE) == of_baselines)
            step_add(step, (subject_t){.name = json_get_text(racer->record, "name"),
                                       .make = racer_admit,
                                       .maker = racer});
    }
}

/* Sets the steps of a baseline or a rival's command to as many as fill `run_s`. */
static bool calibrate(plan_t *plan, void *context, GError **error)
{
    const racer_t *const racer = context;
    /* They are found on a longer run, less of which is warming up. */
    const size_t longer = racer->command ? RACE_CHECKED_PART : 2;
    const double run_s = (double)longer * config_number(plan->config, "race", "run_s");
    EACH (const case_t, where, racer->heat->cases) {
        const subject_t subject = racer_subject(racer, *where, STAGE_TIMING, 1);
        size_t *const steps = &racer->steps[where_index];
        if (!subject.work.flag)
            continue;
        if (!racer->command && !racer->heat->has_clock)
            return fail_input(error, "a driver that takes {steps} must time them; put them between "
                                     "plab_begin() and plab_end()");
        if (!measure_units(plan->collector, &subject, run_s, steps, error))
            return false;
        *steps = MAX(*steps / longer, 1);
    }
    return true;
}

static bool is_running(const racer_t *racer)
{
    return json_object_size(json_at(racer->record, "stops")) < racer->exercise->variant_count;
}

/* It has entries, and all of them are out. */
static bool is_over(const lineup_t *heat)
{
    bool has_entries = false;
    EACH (const racer_t, racer, heat->racers) {
        if (racer->role == ROLE_ENTRY && is_running(racer))
            return false;
        has_entries |= racer->role == ROLE_ENTRY;
    }
    return has_entries;
}

/* Driver and sandbox take time too, which a driver with no clock of its own leaves in. */
static subject_t idle_subject(const plan_t *plan, const lineup_t *heat)
{
    static const char *const nothing[] = {"true", NULL};
    const room_t *const room =
        room_of(heat->baseline, g_array_index(heat->cases, case_t, 0), false);
    return (subject_t){.name = arena_format(plan->arena, RACE_IDLE_SUBJECT, heat->index),
                       .argv = nothing,
                       .cwd = room->folder,
                       .wrapper = &room->wrapper,
                       .group = heat->cases->len};
}

static bool plan_timing(plan_t *plan, void *context, GError **error)
{
    const lineup_t *const heat = context;
    if (is_over(heat) || (heat->is_counted && !heat->field->is_small))
        return true;
    step_t *const step = plan_step(plan, (step_t){STEP_TIME, .is_optional = true});
    step->timing = (timing_t){.rounds = config_size(plan->config, "race", "rounds"),
                              .tight = config_number(plan->config, "race", "tight_pct") / 100.0,
                              .with_clock = true};
    EACH (racer_t, racer, heat->racers) {
        if (racer->command && !calibrate(plan, racer, error))
            return false;
        if (is_running(racer))
            step->timing.limit_s += config_number(plan->config, "race", "limit_s");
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
        step_add(step, idle_subject(plan, heat));
    return true;
}

static void add_counted(step_t *step, const racer_t *racer)
{
    static const char *const no_region[] = {"PLAB_NO_REGION=1", NULL};
    arena_t *const arena = racer->plan->arena;
    EACH (const case_t, where, racer->heat->cases) {
        if (racer_is_stopped(racer, where->variant))
            continue;
        subject_t subject = racer_subject(racer, *where, STAGE_COUNTING, racer->steps[where_index]);
        subject.timeout_s *= VALGRIND_PATIENCE;
        subject.env = step->counting.is_whole ? no_region : NULL;
        /* A child could do the work, and end before callgrind has written its counts. */
        room_t *const room = ARENA_NEW(arena, room_t, 1);
        *room = *room_of(racer, *where, false);
        room->wrapper.is_alone = racer->heat->is_alone && racer->heat->is_counted;
        subject.wrapper = &room->wrapper;
        if (step->counting.is_whole && racer->exercise->is_in_region)
            subject.name = arena_format(arena, "%s" RACE_WHOLE_SUFFIX, subject.name);
        step_add(step, subject);
    }
}

static void plan_counts(plan_t *plan, const lineup_t *heat, bool is_whole)
{
    const lab_exercise_t *const exercise = heat->exercise;
    step_t *const step = plan_step(plan, (step_t){STEP_COUNT, .is_optional = true});
    step->counting = (counting_t){.wanted = COUNTS_OF_L1,
                                  /* Over a whole program, counters would count the sandbox too. */
                                  .is_simulated = heat->is_counted || is_whole,
                                  .is_required = heat->is_counted,
                                  .is_whole = is_whole,
                                  .d1 = exercise->d1,
                                  .ll = exercise->ll};
    /* Instructions take a disassembly of each run, which a class scored otherwise is spared. */
    if (!heat->is_counted || exercise->score == SCORE_INSTRUCTIONS || heat->field->is_small)
        step->counting.wanted |= COUNT_BIT(COUNT_INSTRUCTIONS);
    if (!heat->is_counted || exercise->score == SCORE_MISPREDICTIONS)
        step->counting.wanted |= COUNT_BIT(heat->is_counted ? COUNT_BRANCH_MISSES : COUNT_CYCLES);
    size_t left = heat->is_counted ? SIZE_MAX : config_size(plan->config, "race", "explained");
    EACH (const racer_t, racer, heat->racers) {
        if (racer->role == ROLE_RIVAL || left == 0 || !is_running(racer))
            continue;
        left -= racer->role == ROLE_ENTRY;
        add_counted(step, racer);
    }
}

/* What has been measured of a racer on a case so far. */
static const json_t *measured_on(const racer_t *racer, const case_t *where)
{
    return plan_entry(racer->plan,
                      arena_format(racer->plan->arena, RACE_SUBJECT, racer->index, where->name));
}

/* The case whose whole took it longest; -1 if none was timed, or it is too short to explain. */
static int longest_case(const racer_t *racer)
{
    const char *const clock = racer->heat->has_clock ? "own_s" : "outside_cpu_s";
    int longest = -1;
    double longest_s = 0.0;
    EACH (const case_t, where, racer->heat->cases) {
        const double seconds =
            json_get_number(measured_on(racer, where), "timed", "output", "region", clock) *
            (double)where->whole / (double)racer->steps[where_index];
        if (seconds > longest_s && !racer_is_stopped(racer, where->variant)) {
            longest = (int)where_index;
            longest_s = seconds;
        }
    }
    if (longest < 0 || longest_s >= least_explained_s || racer->exercise->explain ||
        strstr(racer->exercise->run, "{steps}"))
        return longest;
    json_set_flag(json_member(racer->record, "explained"), "is_short", true);
    return -1;
}

/* Nothing is scored on these runs, so they are plain commands, with no referee. */
static subject_t explained_subject(const plan_t *plan, const racer_t *racer, int longest)
{
    const lab_exercise_t *const exercise = racer->exercise;
    case_t where = g_array_index(racer->heat->cases, case_t, longest);
    if (exercise->explain) {
        where.size = arena_take(plan->arena, givens_expand(racer->heat->givens, exercise->explain));
        where.name = arena_format(plan->arena, "%s-explained", where.name);
    }
    const subject_t run =
        racer_subject(racer, where, STAGE_COUNTING, EXPLAINED_TURNS * racer->steps[longest]);
    json_object_set_new(racer->record, "explained",
                        json_pack("{s:s, s:o, s:o}", "subject", run.name, "variant",
                                  json_text(exercise->variants[where.variant]), "size",
                                  json_text(where.size)));
    const double sampled_s = config_number(plan->config, "race", "sampled_s");
    return (subject_t){.name = run.name,
                       .argv = run.argv,
                       .cwd = run.cwd,
                       .wrapper = run.wrapper,
                       .has_region = racer->heat->has_clock || exercise->is_in_region,
                       .sampled_s = sampled_s,
                       .timeout_s = run.timeout_s + 4.0 * sampled_s};
}

/* A score that rests on a baseline which failed would be nobody's fault but the machine's. */
static bool check_baseline(plan_t *plan G_GNUC_UNUSED, void *context, GError **error)
{
    const lineup_t *const heat = context;
    EACH (const case_t, where, heat->cases) {
        const json_t *const failures = json_at(measured_on(heat->baseline, where), "failures");
        const char *const step = heat->is_counted && !json_at(failures, "time") ? "counts" : "time";
        if (*json_get_text(failures, step))
            return fail_machine(error,
                                "the starting code of [exercise %s] could not be measured: %s",
                                heat->exercise->name, json_get_text(failures, step));
    }
    return true;
}

static bool plan_after_timing(plan_t *plan, void *context, GError **error G_GNUC_UNUSED)
{
    const field_t *const field = context;
    step_t *const sampling =
        plan_step(plan, (step_t){STEP_PROFILE, .is_optional = true, .samples = SIZE_MAX});
    const size_t limit = config_size(plan->config, "race", "explained");
    EACH (const racer_t, racer, field->racers) {
        const bool is_wanted = racer->role == ROLE_ENTRY && sampling->subjects->len < limit;
        const int longest = is_wanted ? longest_case(racer) : -1;
        if (longest >= 0)
            step_add(sampling, explained_subject(plan, racer, longest));
    }
    /*
     * After the samples, whose lines then get their counts. A score is counted in the whole program
     * too, on the same seed, which shows work that is done elsewhere in it.
     */
    EACH (lineup_t, heat, field->heats) {
        if (!is_over(heat) && (heat->is_counted ? heat->exercise->is_in_region : heat->has_clock))
            plan_counts(plan, heat, false);
        if (!is_over(heat) && (heat->is_counted || !heat->has_clock))
            plan_counts(plan, heat, true);
        plan_call(plan, check_baseline, heat);
    }
    if (field->is_small)
        plan_step_for(plan, (step_t){STEP_MODEL, .is_optional = true}, sampling);
    return true;
}

static bool start_race(plan_t *plan, void *context, GError **error)
{
    field_t *const field = context;
    EACH (const race_file_t, file, field->request->files) {
        const score_kind_t score = file->exercise->score;
        if ((score != SCORE_SPEEDUP && !collector_require(plan->collector, "valgrind", error)) ||
            (score == SCORE_INSTRUCTIONS && !collector_require(plan->collector, "objdump", error)))
            return false;
    }
    if (!sandbox_open(&field->sandbox, plan, error) || !line_up(field, error))
        return false;
    const char *const unconfined =
        field->sandbox.changes_user ? "as another user, with no sandbox" : "with no sandbox";
    json_set_text(plan->notes, "isolation",
                  field->sandbox.has_bubblewrap ? "under bubblewrap" : unconfined);

    plan_admissions(field, true);
    EACH (const lineup_t, heat, field->heats)
        plan_call(plan, calibrate, heat->baseline);
    plan_admissions(field, false);
    EACH (lineup_t, heat, field->heats)
        plan_call(plan, plan_timing, heat);
    plan_call(plan, plan_after_timing, field);
    return true;
}

void race_plan(plan_t *plan)
{
    const race_request_t *const request = plan->request;
    json_object_set_new(plan->notes, "attempts",
                        request->is_class ? json_array() : race_attempts(request->out_dir));
    plan_call(plan, start_race,
              ARENA_MAKE(plan->arena, field_t, plan, request, .secret = g_random_int(),
                         .heats = arena_pointers(plan->arena),
                         .racers = arena_pointers(plan->arena)));
}
