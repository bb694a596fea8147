/* A Markdown answer sheet: read, graded, and written out in every form. */
#include <stdint.h>

#include "analysis/catalogue/studies.h"
#include "analysis/class/class.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static config_t *rubric;
    rubric = rubric ? rubric : config_load(NULL, NULL);
    static lab_t *lab;
    lab = lab ? lab : lab_load(all_studies(), NULL, NULL);
    g_autofree char *markdown = text_from_bytes(data, size, NULL);
    const marking_t marking = {.lab = lab, .rubric = rubric};
    g_autoptr(sheet_t) sheet =
        markdown ? marking_read(&marking, markdown, "fuzzed", false, NULL) : NULL;
    if (!sheet || !sheet_has_forms(sheet))
        return 0;
    g_autoptr(GPtrArray) sheets = g_ptr_array_new();
    g_ptr_array_add(sheets, sheet);
    g_autoptr(arena_t) arena = arena_new();
    grade_t *const grade = grade_new(arena);
    marking_grade(&marking, sheets, NULL, grade);
    const tally_t tally = grade_tally(grade, NULL);
    g_assert(tally.score >= 0 && tally.score <= tally.max_score);
    g_assert(sheet_has_answers(sheet) || tally.score == 0);

    class_t *const class = class_new(&marking, inbox_new(arena));
    const student_t *const student =
        class_add_student(class, inbox_add(class->inbox, ORIGIN_PATH, "fuzzed"), grade);
    g_assert(*gradebook_csv(class));
    g_assert(*feedback_text(class, student));
    g_assert(*feedback_page(student));
    g_autoptr(json_t) results = autograder_results(class, student);
    g_assert(json_get_number(results, "score") <= tally.score + 1e-6);
    return 0;
}
