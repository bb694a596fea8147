/* [exercise] sections: what is read, and what is refused. */
#include "analysis/catalogue/studies.h"
#include "analysis/lab/exercises.h"
#include "tests/support/kernels.h"

static void points_and_caches_are_read_as_people_write_them(void **state G_GNUC_UNUSED)
{
    const char *const spellings[] = {
        "score = l1_misses\ncache = 1 KiB, 1 way, 32-byte lines\n"
        "points = 2 if right, 8 from 600 down to 300\npoints[32] = 0.5 at 50%",
        "SCORE = L1_Misses\r\ncache=1KB; direct-mapped; 32 B\r\n"
        "points = 2 If Right;\r\n  8 from 6e2 to 300.0\r\npoints[ 32 ] = 0.5 at 50 %",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(lab_t) lab = lab_load(all_studies(), transpose_lab(spellings[i]), &error);
        assert_no_error(error);
        const lab_exercise_t *const exercise = lab->exercises->pdata[0];
        const award_t *const awards = (const award_t *)(void *)exercise->awards->data;
        assert_near(exercise->max_points, 10.5, 0.0);
        require(exercise->d1.bytes == 1024 && exercise->d1.ways == 1 &&
                exercise->d1.line_bytes == 32);
        require(awards[1].kind == AWARD_SLIDING && awards[1].from == 600 && awards[1].to == 300 &&
                awards[1].size == -1);
        require(awards[2].kind == AWARD_AT && awards[2].is_percent && awards[2].size == 0);
    }
}

static void what_could_be_misread_is_refused_with_its_line(void **state G_GNUC_UNUSED)
{
    const char *const cases[][2] = {
        {"points = 10 from 60,000 down to 20,000", "lab.ini:9: a comma between digits"},
        {"points = 2,5 if right", "a comma between digits"},
        {"points = 10 from 60 000 down to 20 000", "gives no points"},
        {"points = 10 from 3 down to 2", "a larger speedup is better"},
        {"score = instructions\npoints = 10 from 2 up to 3", "a smaller count is better"},
        {"score = instructions\npoints = 10 from 90% down to 3", "only one of its numbers"},
        {"score = instructions", "no usual thresholds"},
        {"points = 10 at 50%", "write a speedup as a factor"},
        {"points[64] = 1 if right", "fits no run"},
        {"score = cycles\npoints = 1 at 1",
         "score = cycles is not allowed; use speedup, instructions"},
        {"cache = 32 KiB", "this is no cache"},
        {"cache = 3 KiB, 1 way, 64 B", "cannot simulate"},
        {"within = transpose", "within limits a count"},
        {"tolerance = 2", "use a number from 0 to 1"},
        {"variants = a, b", "would all run alike"},
        {"test = ./run {sise}", "unknown name {sise}"},
        {"[exercise other]\nedit = ../x.c\nbuild = cc {file}\nrun = ./a.out",
         "is no C or C++ file"},
        {"[exercise other]\nedit = transpose.c", "needs three lines"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        require(!lab_load(all_studies(), transpose_lab(cases[i][0]), &error));
        assert_error(error, PLAB_ERROR_INPUT, cases[i][1]);
    }
}

static void a_single_variant_need_not_be_used(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lab_t) lab = lab_load(all_studies(), transpose_lab("variants = only"), &error);
    assert_no_error(error);
    assert_string_equal(*((const lab_exercise_t *)lab->exercises->pdata[0])->variants, "only");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_and_caches_are_read_as_people_write_them),
        cmocka_unit_test(what_could_be_misread_is_refused_with_its_line),
        cmocka_unit_test(a_single_variant_need_not_be_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
