/* An invented class, from its Canvas zip to the gradebook and the feedback in one command. */
#include <stdlib.h>
#include <string.h>

#include "analysis/core/files.h"
#include "tests/support/classes.h"
#include "tests/support/sheets.h"
#include "tests/support/tables.h"

enum {
    CLASS_SIZE = 30,
    FULL = 210,
    LESS = -1, /* than full, by however much */
    NO_TOTAL = -2,
};

/* What a student deserves. */
typedef struct {
    int total;
    int wrong; /* cells; LESS for some */
    bool is_copy;
    const char *review; /* a part of it; may be NULL */
} due_t;

typedef struct {
    GPtrArray *files; /* pairs for write_archive */
    due_t due[CLASS_SIZE + 1];
    unsigned count;
} roll_t;

static void attach(roll_t *roll, const char *name, const char *path)
{
    g_ptr_array_add(roll->files, g_strdup_printf("student%02u_%s%u_%u_%s", roll->count,
                                                 roll->count % 7 ? "" : "LATE_", 100 + roll->count,
                                                 5000 + roll->files->len, name));
    g_ptr_array_add(roll->files, g_strdup(path));
}

static void enrol(roll_t *roll, const char *name, const char *path, due_t due)
{
    require(roll->count < CLASS_SIZE);
    roll->due[++roll->count] = due;
    attach(roll, name, path);
}

static void enrol_sheet(roll_t *roll, const char *sheet, due_t due)
{
    enrol(roll, "lab.md", file_with(sheet), due);
}

/* The next student's own measurements. */
static const char *own(const roll_t *roll)
{
    return invented_sheet(roll->count + 1, 0.05, 4);
}

static const char *results_zip(void)
{
    static const char *zip;
    if (!zip)
        zip = write_archive(scratch_dir(), "results.zip",
                            STRINGS("results", path_in(released_files(), "results")));
    return zip;
}

static void enrol_honest(roll_t *roll)
{
    const due_t full = {.total = FULL};
    for (int i = 0; i < 5; i++)
        enrol_sheet(roll, own(roll), (due_t){.total = FULL, .review = "trust"});
    enrol_sheet(roll, own(roll), full);
    attach(roll, "graph.png", file_with("\x89PNG"));
    enrol(
        roll, "repo.zip",
        write_archive(scratch_dir(), "repo.zip",
                      STRINGS("lab-main/answers.md", file_with(own(roll)), "lab-main/README.md",
                              file_with("The tool prints, for example:\n\n"
                                        "| build | dataset | seconds | insts | mem_ops | branches "
                                        "| uncond_branches |\n|-|-|-|-|-|-|-|\n"
                                        "| slow | mnist | 0.2 | 5e8 | 3e8 | 4e7 | 3e7 |\n"))),
        full);
    /* Honest too, but the next two take this student's work. */
    enrol(roll, "lab.md", path_in(released_files(), "key.md"),
          (due_t){.total = FULL, .is_copy = true});
    attach(roll, "results.zip", results_zip());
}

static void enrol_copied_and_invented(roll_t *roll)
{
    enrol(roll, "mine.md", path_in(released_files(), "key.md"),
          (due_t){.total = FULL, .is_copy = true, .review = "similar to student08 (108)"});
    enrol_sheet(
        roll, own(roll),
        (due_t){.total = LESS, .wrong = LESS, .is_copy = true, .review = "very same times"});
    attach(roll, "results.zip", results_zip());

    const char *const shared = own(roll);
    enrol_sheet(roll, shared, (due_t){.total = FULL, .is_copy = true});
    enrol(roll, "lab.docx", document_from(shared, "lab.docx"),
          (due_t){.total = FULL, .is_copy = true, .review = "timed readings agree"});

    const due_t caught = {.total = LESS, .wrong = LESS};
    enrol_sheet(roll, with_cell(own(roll), "Hottest at -O0", 1, "banana"), caught);
    enrol_sheet(roll,
                with_cell(with_cell(own(roll), "Middle clock", 1, "900 MHz"), "Highest clock", 1,
                          "900 MHz"),
                caught);
    enrol_sheet(roll,
                with_cell(with_cell(own(roll), "Third at -O3", 2, "0%"), "Hottest at -O3", 2, "0%"),
                caught);
}

static void enrol_wordy(roll_t *roll)
{
    const due_t full = {.total = FULL};
    enrol_sheet(roll,
                with_cell(with_cell(own(roll), "Hottest at -O0", 3, "at most %s"), "Actual speedup",
                          2, "%s (much faster)"),
                full);
    enrol_sheet(roll,
                with_cell(with_cell(own(roll), "Their product", 1, "IC x CPI = **%sx**"),
                          "Accuracy", 1, "about %s, which is close"),
                full);
    enrol_sheet(roll,
                with_cell(with_cell(own(roll), "Its complexity", 1, "%s, one step for each weight"),
                          "Projected execution", 1, "cycles x cycle time = %s"),
                full);
}

static void enrol_sloppy(roll_t *roll)
{
    const due_t one_slip = {.total = FULL - 2, .wrong = 1};
    enrol_sheet(roll, with_cell(own(roll), "Hottest at -O0", 3, "2.9"), one_slip);
    enrol_sheet(roll, with_cell(own(roll), "Its complexity", 1, "O(n^3)"), one_slip);
    enrol_sheet(roll, with_cell(own(roll), "Its complexity", 1, "O(m^2 n)"), one_slip);
    enrol_sheet(roll, with_cell(own(roll), "Accuracy", 1, "90% or 95%"),
                (due_t){.total = FULL - 2, .review = "Accuracy"});
    g_autoptr(GString) windows = g_string_new(own(roll));
    g_string_replace(windows, "\n", "\r\n", 0);
    g_string_replace(windows, "\n|-|-|-|-|\r\n", "\n", 0);
    enrol(roll, "LAB.TXT", file_with(windows->str), (due_t){.total = FULL});
}

static void enrol_partial(roll_t *roll)
{
    const char *const sheet = own(roll);
    g_autofree char *start = g_strndup(sheet, (size_t)(strstr(sheet, "## W10") - sheet));
    enrol_sheet(roll, start, (due_t){.total = FULL - 15, .review = "W10"});
    enrol_sheet(roll, PLAB("worksheet").out, (due_t){.total = 0, .review = "is blank"});
    enrol(
        roll, "results.tar.gz",
        write_archive(scratch_dir(), "a.tar.gz", STRINGS("r", path_in(released_files(), "import"))),
        (due_t){.total = 0, .review = "no filled answer sheet"});
}

static void enrol_documents(roll_t *roll)
{
    enrol(roll, "Lab 2.docx", document_from(own(roll), "lab.docx"), (due_t){.total = FULL});
    enrol(roll, "lab.odt", document_from(with_cell(own(roll), "Accuracy", 1, "55%"), "lab.odt"),
          (due_t){.total = FULL - 2, .wrong = 1});
    enrol(roll, "lab.pdf", file_with("%PDF-1.4"), (due_t){.total = NO_TOTAL, .review = "is a PDF"});
    enrol(roll, "photo.jpg", file_with("\xFF\xD8\xFF"),
          (due_t){.total = NO_TOTAL, .review = "is an image"});
}

static bool is_as_due(const json_t *row, const due_t *due)
{
    const char *const total = json_get_text(row, "total");
    const char *const review = json_get_text(row, "review");
    const long points = *total ? strtol(total, NULL, 10) : NO_TOTAL;
    const long wrong = strtol(json_get_text(row, "wrong"), NULL, 10);
    return (due->total == LESS ? points >= 0 && points < FULL : points == due->total) &&
           (due->wrong == LESS ? wrong > 0 : wrong == due->wrong) &&
           (strstr(review, "similar to") != NULL) == due->is_copy &&
           (!due->review || strstr(review, due->review));
}

static void everybody_gets_what_is_due(void **state G_GNUC_UNUSED)
{
    document_from("", "skips-without-pandoc.odt");
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    roll_t roll = {.files = files};
    enrol_honest(&roll);
    enrol_copied_and_invented(&roll);
    enrol_wordy(&roll);
    enrol_sloppy(&roll);
    enrol_partial(&roll);
    enrol_documents(&roll);
    g_ptr_array_add(files, NULL);
    const char *const out = scratch_dir();
    const outcome_t run =
        PLAB("check", write_archive(out, "submissions.zip", (const char *const *)files->pdata),
             "--lab", "perceptron", "--config", sheets_only(""), "--marks",
             path_in(out, "marks.csv"), "--feedback", path_in(out, "pages"), "--summary",
             path_in(out, "summary.md"), "--canvas", path_in(out, "canvas.csv"));
    assert_status(run, 2);

    g_autoptr(json_t) rows = csv_rows(run.out);
    g_auto(GStrv) pages = folder_list(path_in(out, "pages"), NULL);
    assert_int_equal(json_array_size(rows), CLASS_SIZE);
    assert_int_equal(g_strv_length(pages), 1 + CLASS_SIZE); /* the first is the writer's record */
    /* The maximum has a row too, and the two with no total have none. */
    assert_int_equal(book_rows(read_text(out, "canvas.csv")), 1 + CLASS_SIZE - 2);
    for (size_t i = 0; i < CLASS_SIZE; i++) {
        const json_t *const row = json_array_get(rows, i);
        const due_t *const due = &roll.due[i + 1];
        if (!is_as_due(row, due))
            test_fail(__FILE__, __LINE__, "student %zu got %s", i + 1, json_print(row));
        assert_string_equal(json_get_text(row, "max_total"), "210");
        if (!g_str_has_suffix(pages[i + 1], ".md"))
            continue;
        const char *const page = read_text(path_in(out, "pages"), pages[i + 1]);
        assert_contains(page, json_get_text(row, "name"));
        assert_lacks(page, "similar");
        assert_int_equal(strstr(page, "What lost points") != NULL,
                         due->total != FULL && due->total != NO_TOTAL);
    }
    const char *const summary = read_text(out, "summary.md");
    assert_contains(summary, "With no total until a person marks them: 2. Similar pairs: 3.");
    assert_contains(summary, "| 2 | W9");
    assert_contains(summary, "| student11 (111) | student12 (112) |");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(everybody_gets_what_is_due)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
