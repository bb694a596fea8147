/* A Markdown answer sheet: read, graded, and written out in every form. */
#include <stdint.h>

#include "analysis/class/gradebook.h"
#include "analysis/class/pages.h"
#include "analysis/marking/check_sheet.h"
#include "analysis/marking/feedback.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static config_t *rubric;
    rubric = rubric ? rubric : config_load(NULL, NULL);
    static lab_t *lab;
    lab = lab ? lab : lab_load(NULL, NULL);
    g_autofree char *markdown = text_from_bytes(data, size, NULL);
    g_autoptr(sheet_t) sheet = markdown ? sheet_parse(lab, markdown, NULL) : NULL;
    if (!sheet || !sheet_has_forms(sheet))
        return 0;
    g_autoptr(student_t) student = student_new(ORIGIN_PATH, "fuzzed");
    grade_t *const grade = student->grade = grade_new("fuzzed");
    check_sheet(sheet, &(marking_t){.lab = lab, .rubric = rubric}, grade);
    const tally_t tally = grade_tally(grade, NULL);
    g_assert(tally.score >= 0 && tally.score <= tally.max_score);
    g_assert(sheet_has_answers(sheet) || tally.score == 0);
    g_free(gradebook_row(lab, student));
    g_free(page_text(lab, student));
    g_autoptr(json_t) results = feedback_gradescope(student, rubric);
    g_assert(json_array_size(json_object_get(results, "tests")) ==
             tally.count + grade_tally_kind(grade, MARK_SHORT).count);
    return 0;
}
