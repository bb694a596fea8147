/* `plab measure` takes only what is missing or stale, and loses nothing that it replaces. */
#include <string.h>

#include "tests/support/sheets.h"

typedef struct {
    const char *lab;
    const char *out;
} place_t;

/* Each run of the program adds a byte to the file `runs`, beside the lab. */
static place_t place_new(void)
{
    const char *const root = scratch_dir();
    const place_t place = {path_in(root, "lab"), path_in(root, "mine")};
    g_autofree char *script = g_strdup_printf("printf x >>'%s/runs'", root);
    write_script(place.lab, "go.sh", script);
    write_text(place.lab, "sheet.md", "## Q1. How long\n\n| Run | Time |\n|-|-|\n| go | |\n");
    write_text(place.lab, "lab.ini",
               "[lab]\nname = x\nset = lab_programs.rounds = 2\n[given n]\nrange = 1..1000\n"
               "[program go]\nrun = ./go.sh {n}\nmeasure = time\n"
               "[answer time]\nunit = s\nreading = go_times.time_s\n");
    return place;
}

#define MEASURE(place, ...) PLAB("measure", "--lab", (place).lab, "--out", (place).out, __VA_ARGS__)

static size_t runs_of(place_t place)
{
    return strlen(read_text(place.lab, "../runs"));
}

static void a_second_run_measures_and_deletes_nothing(void **state G_GNUC_UNUSED)
{
    const place_t place = place_new();
    assert_status(MEASURE(place, "--student", "a1"), 0);
    const size_t runs = runs_of(place);
    const char *const readings = read_text(place.out, "readings/go_times.csv");
    write_text(place.out, "readings/my graph.csv", "mine");
    write_text(place.out, "worksheet.md", "my evening");
    write_text(place.lab, "notes.txt", "beside the lab, and no part of it");

    const outcome_t second = MEASURE(place, "--student", "A1", "--only", "programs");
    assert_status(second, 0);
    assert_contains(second.err, "--again");
    assert_int_equal(runs_of(place), runs);
    assert_string_equal(read_text(place.out, "readings/go_times.csv"), readings);
    assert_string_equal(read_text(place.out, "readings/my graph.csv"), "mine");
    assert_string_equal(read_text(place.out, "worksheet.md"), "my evening");
    require(!file_exists(place.out, "earlier") && !file_exists(place.out, "worksheet.new.md"));
}

static void a_given_is_filled_in_whatever_its_case(void **state G_GNUC_UNUSED)
{
    const place_t place = place_new();
    write_text(place.lab, "lab.ini",
               "[lab]\nset = lab_programs.rounds = 2\n[given n]\nvalues = 7\n"
               "[program go]\nrun = test {N}{n} = 77\nmeasure = time\n"
               "[answer time]\nunit = s\nreading = go_times.time_s\n");
    assert_status(MEASURE(place, "--student", "a1"), 0);
}

static void what_is_stale_is_measured_again(void **state G_GNUC_UNUSED)
{
    const place_t place = place_new();
    assert_status(MEASURE(place, "--student", "a1"), 0);
    const size_t runs = runs_of(place);

    write_text(place.lab, "unnamed.h", "#define FASTER 1\n");
    assert_contains(MEASURE(place, "--student", "a1").err, "its source has changed");
    const char *const config = write_text(scratch_dir(), "my.ini", "[lab_programs]\nseconds = 9\n");
    assert_contains(MEASURE(place, "--config", config).err, "the settings have changed");
    assert_contains(MEASURE(place, "--config", config, "--student", "b2").err, "ID has changed");
    assert_contains(read_text(place.out, "worksheet.md"), "Student ID: b2");
    write_text(place.out, "raw/lab_programs/measured.json", "{}");
    assert_contains(MEASURE(place, "--config", config).err, "damaged");
    assert_int_equal(runs_of(place), 5 * runs);
    assert_contains(read_text(place.out, "earlier/all/3/raw/lab/lab.json"), "a1");
}

static void a_sheet_from_earlier_readings_stays_right(void **state G_GNUC_UNUSED)
{
    const place_t place = place_new();
    assert_status(MEASURE(place, "--student", "a1"), 0);
    write_text(place.out, "worksheet.md",
               PLAB("worksheet", "--lab", place.lab, "--from", place.out).out);
    write_script(place.lab, "go.sh", "sleep 0.2");
    assert_status(MEASURE(place, "--student", "a1"), 0);
    write_script(place.lab, "go.sh", "sleep 0.25");
    assert_status(MEASURE(place, "--student", "a1"), 0);
    assert_status(MEASURE(place, "--again"), 0);
    require(file_exists(place.out, "earlier/all/3"));
    const outcome_t check = PLAB("check", "--lab", place.lab, place.out);
    assert_status(check, 0);
    assert_contains(check.out, "1 of 1");
}

static void no_other_command_shows_the_answers_there(void **state G_GNUC_UNUSED)
{
    const place_t place = place_new();
    assert_status(MEASURE(place, "--student", "a1"), 0);
    assert_status(PLAB("render", place.out), 2);
    assert_status(PLAB("report", "--lab", place.lab, "--out", place.out), 2);
    assert_status(PLAB("compare", "--out", place.out, "true", "true"), 2);
    require(!file_exists(place.out, "tables") && !file_exists(place.out, "report.md"));
    write_text(place.out, "tables/mine.csv", "a student's own");
    assert_status(MEASURE(place, "--again"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_run_measures_and_deletes_nothing),
        cmocka_unit_test(a_given_is_filled_in_whatever_its_case),
        cmocka_unit_test(what_is_stale_is_measured_again),
        cmocka_unit_test(a_sheet_from_earlier_readings_stays_right),
        cmocka_unit_test(no_other_command_shows_the_answers_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
