#include "analysis/measure/tools/lackey.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "analysis/measure/tools/valgrind.h"
#include "analysis/metrics/formulas.h"

/* As many as a graph can show. A loop makes about three accesses a weight, and a store. */
static const double points_wanted = 8000.0;
static const double accesses_a_weight = 3.0;

typedef struct {
    guint64 first_address;
    guint64 bytes;
    guint64 every;
    guint64 instructions;
    guint64 accesses;

    /* Of the first pass over the weights, which is the first phase's. */
    guint64 row_bytes;
    guint64 pass_bytes;
    guint64 pass_accesses;
    guint64 row_changes;
    guint64 last_row;
    json_t *points;
} tally_t;

/* A prime, so that thinning does not fall in step with a loop over rows. */
static guint64 next_prime(guint64 number)
{
    for (guint64 divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0) {
            number++;
            divisor = 1;
        }
    }
    return number;
}

static void follow_first_pass(tally_t *tally, guint64 offset, guint64 size)
{
    if (tally->pass_bytes >= tally->bytes)
        return;
    tally->pass_bytes += size;
    tally->pass_accesses++;
    tally->row_changes += offset / tally->row_bytes != tally->last_row;
    tally->last_row = offset / tally->row_bytes;
}

/* "I  04013a0,3" is an instruction; " L 1ffefffe28,8" a load, " S" a store and " M" both. */
static void tally_line(tally_t *tally, const char *line)
{
    tally->instructions += line[0] == 'I';
    if (line[0] != ' ' || !line[1] || !strchr("LSM", line[1]))
        return;
    char *comma = NULL;
    const guint64 offset = g_ascii_strtoull(line + 2, &comma, 16) - tally->first_address;
    if (offset >= tally->bytes || *comma != ',')
        return;
    follow_first_pass(tally, offset, g_ascii_strtoull(comma + 1, NULL, 10));
    if (tally->accesses++ % MAX(tally->every, 1) == 0)
        json_array_append_new(tally->points, json_pack("[I, I, i]", (json_int_t)tally->instructions,
                                                       (json_int_t)offset, line[1] != 'L'));
}

static bool tally_region(tally_t *tally, const char *path, GError **error)
{
    FILE *const log = fopen(path, "re");
    if (!log)
        return fail_machine(error, "cannot open valgrind's trace %s: %s", path, g_strerror(errno));
    bool has_begun = false;
    bool has_ended = false;
    for (char line[256]; !has_ended && fgets(line, sizeof line, log);) {
        if (line[0] == '*') {
            has_begun |= strstr(line, "region begin") != NULL;
            has_ended = strstr(line, "region end") != NULL;
        } else if (has_begun) {
            tally_line(tally, line);
        }
    }
    fclose(log);
    return has_ended ||
           fail_machine(error, "valgrind's trace was cut short; check the free space in "
                               "TMPDIR, which needs about 100 MB");
}

bool lackey_trace_weights(collector_t *collector, const char *name, const process_t *trainer,
                          GError **error)
{
    g_autofree char *log_option = g_strconcat("--log-file=", name, NULL);
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);
    args_add(options, ARGS("--tool=lackey", "--trace-mem=yes", "--basic-counts=no", log_option));
    /* Every line of the trace costs a system call, and `rep stosb` would make two of each byte. */
    const process_t process = {
        .argv = trainer->argv,
        .env = ARGS("PLAB_REGION_MARKS=1",
                    "GLIBC_TUNABLES=glibc.cpu.x86_rep_stosb_threshold=0x7fffffff")};
    g_auto(process_result_t) output = {0};
    if (!valgrind_run(collector, options, &process, &output, error))
        return false;
    g_autoptr(json_t) result = json_parse(output.out, NULL);
    const double bytes =
        model_bytes(json_get_number(result, "inputs"), json_get_number(result, "outputs"));
    const double expected =
        accesses_a_weight * bytes / sizeof(double) * json_get_number(result, "train_samples");
    if (!(expected > 0.0))
        return fail_machine(error, "the trainer ended under valgrind without reporting its result");

    g_autoptr(json_t) points = json_array();
    tally_t tally = {
        .first_address = (guint64)json_integer_value(json_object_get(result, "weights_address")),
        .bytes = (guint64)bytes,
        .row_bytes = (guint64)model_bytes(json_get_number(result, "inputs"), 1.0),
        .every = next_prime((guint64)(expected / points_wanted) + 1),
        .points = points,
    };
    const char *const path = collector_scratch_path(collector, "%s", name);
    const bool is_whole = tally_region(&tally, path, error);
    unlink(path);
    g_autoptr(json_t) trace =
        json_pack("{s:s, s:o, s:I, s:I, s:I, s:O}", "dataset", json_get_text(result, "dataset"),
                  "row_change_pct",
                  json_measure(percent((double)tally.row_changes, (double)tally.pass_accesses)),
                  "instructions", (json_int_t)tally.instructions, "accesses",
                  (json_int_t)tally.accesses, "every", (json_int_t)tally.every, "points", points);
    return is_whole && json_save(trace, collector_raw_path(collector, "%s.json", name), error);
}
