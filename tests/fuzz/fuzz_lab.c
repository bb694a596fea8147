/* A lab's two files, parted by a form feed: loaded, and if sound, used in every way. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/catalogue/studies.h"
#include "analysis/core/files.h"
#include "analysis/marking/marking.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *folder;

static void remove_folder(void)
{
    folder_remove(folder);
}

static void save(const char *name, const uint8_t *bytes, size_t size)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    FILE *const file = fopen(path, "wbe");
    g_assert(file && fwrite(bytes, 1, size, file) == size);
    fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static config_t *rubric;
    if (!folder) {
        folder = g_dir_make_tmp("fuzz-lab-XXXXXX", NULL);
        rubric = config_load(NULL, NULL);
        atexit(remove_folder);
    }
    const uint8_t *const parting = memchr(data, '\f', size);
    if (!parting)
        return 0;
    save(LAB_SETTINGS_FILE, data, (size_t)(parting - data));
    save(LAB_SHEET_FILE, parting + 1, size - (size_t)(parting + 1 - data));
    g_autoptr(lab_t) lab = lab_load(all_studies(), folder, NULL);
    if (!lab || lab->is_handout)
        return 0;

    const givens_t givens = {lab, "student-01"};
    g_autoptr(report_t) report = report_new();
    g_autoptr(answer_key_t) key = answer_key_new(&givens, report, rubric);
    g_free(worksheet_markdown(&givens, NULL));
    EACH (const lab_cell_t, cell, lab->cells)
        key->sheet->typed[cell->index].text = cell->index % 3 ? "2" : "rows";
    g_autofree char *filled = worksheet_markdown(&givens, key);
    g_autoptr(sheet_t) sheet = sheet_parse(lab, filled, NULL);
    grade_t *const grade = grade_new(lab->arena);
    marking_judge(&(marking_t){.lab = lab, .rubric = rubric}, sheet, NULL, grade);
    g_assert(grade_tally(grade, NULL).score <= grade_tally(grade, NULL).max_score);
    return 0;
}
