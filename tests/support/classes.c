#include "tests/support/classes.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <string.h>

#include "common/text.h"
#include "tests/support/tables.h"

static void *kept(void *pointer)
{
    static GSList *all;
    all = g_slist_prepend(all, pointer);
    return pointer;
}

typedef struct {
    GString *text;
    GRand *random;
    double spread;
    int digits;
} writer_t;

#define WRITE(writer, ...) g_string_append_printf((writer)->text, __VA_ARGS__)

/* As it is typed, so that what is derived from it follows exactly. */
static double reading(const writer_t *writer, double usual)
{
    const double noise = g_rand_double_range(writer->random, -0.5, 0.5) * writer->spread;
    g_autofree char *typed = g_strdup_printf("%.*g", writer->digits, usual * (1 + noise));
    return g_ascii_strtod(typed, NULL);
}

static const char *const datasets[] = {"mnist", "emnist", "cifar10", "cifar100"};
static const double weights[] = {7840, 48608, 30720, 307200};

static void write_profiles(const writer_t *writer)
{
    const double share = reading(writer, 44.5);
    WRITE(writer,
          "## W1\n\n| Rank | Function | Share of time | Speedup bound |\n|-|-|-|-|\n"
          "| Hottest at -O0 | tensor_get | %g%% | %.4g |\n\n"
          "## W2\n\n| What if | Share of time | Times faster | Program speedup |\n|-|-|-|-|\n"
          "| One function is sped up | %g%% | 3 | %.4g |\n\n"
          "## W3\n\n| Instructions a call | With mcount | Without mcount |\n|-|-|-|\n"
          "| Point constructor | 20 | 18 |\n\n"
          "## W7\n\n| Rank | Function | Share of time | Speedup bound |\n|-|-|-|-|\n",
          share, 100 / (100 - share), share, 100 / (100 - share + share / 3));
    static const char *const rows[] = {"Hottest at -O3 | fc_activate",
                                       "Second at -O3 | fc_fix_weights",
                                       "Third at -O3 | fc_calc_grads"};
    static const double shares[] = {44, 31, 18};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const double part = reading(writer, shares[i]);
        WRITE(writer, "| %s | %g%% | %.4g |\n", rows[i], part, 100 / (100 - part));
    }
}

/* The same instructions for each weight and input, whatever the dataset. */
typedef struct {
    const char *level;
    double instructions;
    double memory_pct;
    double branch_pct;
    double unconditional_pct;
} build_mix_t;

static const build_mix_t mixes[] = {{"-O0", 566, 70.2, 6.3, 5.7}, {"-O3", 17, 35.5, 10.6, 0.6}};
static const double inputs[] = {40, 10, 10, 2};
static const double weight_steps = 1721280; /* weights times inputs, over all four */

static void write_counts(const writer_t *writer, const build_mix_t *mix)
{
    WRITE(writer,
          "\n## W4 at %s\n\n| Dataset | Memory insts | Branches | uncond. branches |\n|-|-|-|-|\n",
          mix->level);
    for (size_t i = 0; i < G_N_ELEMENTS(datasets); i++)
        WRITE(writer, "| %s | %g%% | %g%% | %g%% |\n", datasets[i],
              mix->memory_pct + 0.01 * (double)i, mix->branch_pct, mix->unconditional_pct);
    WRITE(writer,
          "\n## W5 at %s\n\n| Dataset | Model size (B) | training_inputs_count | total data "
          "processed | Memory ops | Branch count | Memory ops per byte | Branches per byte |\n"
          "|-|-|-|-|-|-|-|-|\n",
          mix->level);
    for (size_t i = 0; i < G_N_ELEMENTS(datasets); i++) {
        const double bytes = 8 * weights[i] * inputs[i];
        const double memory = bytes / 8 * mix->instructions * mix->memory_pct / 100;
        const double branches = bytes / 8 * mix->instructions * mix->branch_pct / 100;
        WRITE(writer, "| %s | %.0f | %g | %.0f | %.0f | %.0f | %.4g | %.4g |\n", datasets[i],
              8 * weights[i], inputs[i], bytes, memory, branches, memory / bytes, branches / bytes);
    }
}

static void write_equation(const writer_t *writer)
{
    const double counts[] = {weight_steps * mixes[0].instructions,
                             weight_steps * mixes[1].instructions};
    double cycles[] = {4.78e8, 1.4e7};
    double times[] = {0.207, 0.00656};
    for (size_t i = 0; i < G_N_ELEMENTS(cycles); i++) {
        cycles[i] = reading(writer, cycles[i]);
        times[i] = reading(writer, times[i]);
    }
    const double projected = cycles[0] / cycles[1];
    const double actual = times[0] / times[1];
    WRITE(
        writer,
        "\n## W6\n\n| Assembly Code | Unoptimized | Optimized |\n|-|-|-|\n"
        "| Instruction count | %.0f | %.0f |\n| Cycle count | %g | %g |\n| CPI | %.4g | %.4g |\n"
        "| Cycle time | 0.4 ns | 0.4 ns |\n| Projected execution time | %.4g s | %.4g s |\n"
        "| Projected speedup vs unoptimized | 1 | %.4g |\n"
        "| Actual execution time | %g s | %g s |\n| Actual speedup vs unoptimized | 1 | %.4g |\n\n"
        "| What -O3 gains | Answer |\n|-|-|\n| Speedup due to IC | %.4g |\n"
        "| Speedup due to CPI | %.4g |\n| Their product | %.4g |\n| Accuracy | %.4g%% |\n",
        counts[0], counts[1], cycles[0], cycles[1], cycles[0] / counts[0], cycles[1] / counts[1],
        cycles[0] * 0.4e-9, cycles[1] * 0.4e-9, projected, times[0], times[1], actual,
        counts[0] / counts[1], projected * counts[1] / counts[0], projected,
        100 * MIN(actual, projected) / MAX(actual, projected));
    const double overhead = reading(writer, 3.1);
    WRITE(writer,
          "\n## W8\n\n| With -pg over without | Instructions ratio | Cycles ratio | Time ratio |\n"
          "|-|-|-|-|\n| Unoptimized | 2.331 | %g | %g |\n| Optimized | 1.001 | 1.02 | 1.02 |\n",
          overhead, overhead);
}

static void write_growth_and_clock(const writer_t *writer)
{
    WRITE(writer, "\n## W9\n\n| Growth | Answer |\n|-|-|\n| Function timed | fc_activate |\n"
                  "| Its complexity | O(mn) |\n\n"
                  "| dataset | measured ET | ET rel. to mnist | Big-O estimate rel. to mnist |\n"
                  "|-|-|-|-|\n");
    double times[] = {9.67e-6, 4.12e-5, 3.74e-5, 7.72e-4};
    for (size_t i = 0; i < G_N_ELEMENTS(datasets); i++) {
        times[i] = reading(writer, times[i]);
        WRITE(writer, "| %s | %g s | %.4g | %.4g |\n", datasets[i], times[i], times[i] / times[0],
              weights[i] / weights[0]);
    }
    /* As on a machine with no clock to set, where one timing gives the whole modelled table. */
    WRITE(writer, "\n## W10\n\n| Point | Clock | Time | Energy | Power |\n|-|-|-|-|-|\n");
    static const char *const points[] = {"Lowest", "Middle", "Highest"};
    static const double megahertz[] = {900, 1400, 2000};
    static const double watts[] = {6.155, 6.83, 7.64};
    const double million_cycles = reading(writer, 7.66);
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
        WRITE(writer, "| %s clock | %g MHz | %.*g s | %.*g J | %g W |\n", points[i], megahertz[i],
              writer->digits, million_cycles / megahertz[i], writer->digits,
              million_cycles / megahertz[i] * watts[i], watts[i]);
}

const char *invented_sheet(unsigned seed, double spread, int digits)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const writer_t writer = {g_string_new("# Worksheet\n\n"), random, spread, digits};
    write_profiles(&writer);
    for (size_t i = 0; i < G_N_ELEMENTS(mixes); i++)
        write_counts(&writer, &mixes[i]);
    write_equation(&writer);
    write_growth_and_clock(&writer);
    return kept(g_string_free(writer.text, false));
}

const char *with_cell(const char *sheet, const char *label, size_t column, const char *format)
{
    g_autofree char *start = g_strconcat("\n| ", label, NULL);
    const char *cell = strstr(sheet, start);
    if (!cell)
        test_fail(__FILE__, __LINE__, "the sheet has no row \"%s\"", label);
    for (size_t i = 0; i <= column; i++)
        cell += strcspn(cell, "|") + 1;
    const size_t length = strcspn(cell, "|");
    g_autofree char *old = g_strstrip(g_strndup(cell, length));
    g_autoptr(GString) typed = g_string_new(format);
    g_string_replace(typed, "%s", old, 1);
    return kept(
        g_strdup_printf("%.*s %s %s", (int)(cell - sheet), sheet, typed->str, cell + length));
}

const char *released_files(void)
{
    static const char *folder;
    if (!folder) {
        folder = scratch_dir();
        assert_status(
            RUN("tar", "-xzf", source_file("tests/releases/format1.tar.gz"), "-C", folder), 0);
    }
    return folder;
}

static void add_path(struct archive *writer, const char *name, const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_autofree char *target = g_file_read_link(path, NULL);
    if (folder && !target) {
        for (const char *entry; (entry = g_dir_read_name(folder));)
            add_path(writer, path_in(name, entry), path_in(path, entry));
        return;
    }
    g_autoptr(GBytes) bytes = file_read(target ? "/dev/null" : path, 64 * MIB, NULL);
    require(bytes);
    struct archive_entry *const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, (target ? AE_IFLNK : AE_IFREG) | 0644);
    archive_entry_set_symlink(entry, target);
    archive_entry_set_size(entry, (la_int64_t)g_bytes_get_size(bytes));
    require(archive_write_header(writer, entry) == ARCHIVE_OK);
    archive_write_data(writer, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    archive_entry_free(entry);
}

const char *write_archive(const char *folder, const char *name, const char *const *pairs)
{
    const char *const path = write_text(folder, name, "");
    /* With this, a zip says that its names are UTF-8, as Canvas's do. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    struct archive *const writer = archive_write_new();
    require(archive_write_set_format_filter_by_ext(writer, name) == ARCHIVE_OK);
    archive_write_set_options(writer, "compression-level=1");
    require(archive_write_open_filename(writer, path) == ARCHIVE_OK);
    for (; *pairs; pairs += 2)
        add_path(writer, pairs[0], pairs[1]);
    require(archive_write_free(writer) == ARCHIVE_OK);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return path;
}

const char *file_with(const char *text)
{
    return write_text(scratch_dir(), "file", text);
}

const char *sheets_only(const char *more)
{
    return file_with(kept(g_strconcat(
        "[rubric]\nresults = optional\n[gradebook]\nleft_out = prose graphs\n", more, NULL)));
}

const char *text_of(const char *path)
{
    char *const text = text_read(path, MIB, NULL);
    require(text);
    return kept(text);
}

const char *document_from(const char *markdown, const char *name)
{
    skip_without_program("pandoc");
    if (RUN("pandoc", "--sandbox", "--version").status != 0)
        skip_because("pandoc is older than 2.15");
    const char *const path = path_in(scratch_dir(), name);
    assert_status(RUN("pandoc", "--from=gfm", "--output", path, file_with(markdown)), 0);
    return path;
}

const char *book_cell(const char *gradebook, const char *who, const char *column)
{
    g_autoptr(json_t) rows = csv_rows(gradebook);
    const json_t *found = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *const row = json_array_get(rows, i);
        if (strcmp(json_get_text(row, "id"), who) != 0 &&
            !g_str_has_suffix(json_get_text(row, "submission"), who))
            continue;
        if (found)
            test_fail(__FILE__, __LINE__, "%s has two rows in:\n%s", who, gradebook);
        found = row;
    }
    if (!json_object_get(found, column))
        test_fail(__FILE__, __LINE__, "%s has no %s in:\n%s", who, column, gradebook);
    return kept(g_strdup(json_get_text(found, column)));
}

size_t book_rows(const char *gradebook)
{
    g_autoptr(json_t) rows = csv_rows(gradebook);
    return json_array_size(rows);
}
