
#include "analysis/course/import.h"
#include "tests/support/testing.h"

static import_t *import;

static course_table_t *parse_renamed(const char *text, const char *const *renames)
{
    import = import_new(test_arena(), renames);
    g_autoptr(GError) error = NULL;
    course_table_t *const table = course_csv_parse(import, "a.csv", text, &error);
    assert_no_error(error);
    require(table);
    return table;
}

static double number_of(const char *text, field_t field)
{
    const course_table_t *const table = parse_renamed(text, NULL);
    require(table->rows->len > 0);
    return g_array_index(table->rows, course_row_t, table->rows->len - 1).numbers[field];
}

static void assert_refused(const char *text, const char *part)
{
    g_autoptr(GError) error = NULL;
    assert_null(course_csv_parse(import_new(test_arena(), NULL), "a.csv", text, &error));
    assert_error(error, PLAB_ERROR_INPUT, part);
}

static void every_way_of_saving_gives_the_same_row(void **state G_GNUC_UNUSED)
{
    const char *const texts[] = {
        "dataset,runtime,insts,\nmnist,0.25,1234000,\n",
        "insts,DATASET,Run Time\n1.234e+06,mnist,.25",
        "dataset;runtime;insts\nmnist;0,25;1.234.000\n",
        "dataset;ET;IC\nmnist;0,25;1.234e6\n",
        "dataset;runtime;inst_count\nmnist;0,25;1\u00A0234\u00A0000\n",
        "dataset\truntime\tinsts\nmnist\t０.２５\t1234000.0\n",
        "\"dataset\",\"runtime\",\"insts\"\n\"mnist\",\"0.25\",\"1,234,000\"\n",
        "| dataset |runtime|insts   | \n|---|---|---|\n|mnist |0.25 |1.234e+06|\n",
        "sep=,\nMy run, 2024\n\n,,\ndataset,runtime,insts\n  \nmnist,0.25,1234000\nTotal,1,2\n",
        "dataset,time_ms,insts (M)\nmnist,250,1.2340\n",
        "dataset,runtime,insts\n,(ms),-\nmnist,250,1234000\n# made on 1 May, at 3\n",
        "dataset,runtime,insts\nmnist,250 ms,1234K\n",
        "insts,runtime\ndataset,runtime,insts\nmnist,0.25,1234000\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const course_table_t *const table = parse_renamed(texts[i], NULL);
        assert_int_equal(table->rows->len, 1);
        const course_row_t *const row = &g_array_index(table->rows, course_row_t, 0);
        assert_string_equal(row->texts[FIELD_DATASET], "mnist");
        assert_near(row->numbers[FIELD_TIME_S], 0.25, 1e-15);
        assert_near(row->numbers[FIELD_INSTRUCTIONS], 1234000, 1e-6);
        assert_true(isnan(row->numbers[FIELD_CYCLES]));
    }
}

static void clocks_and_energy_have_their_units(void **state G_GNUC_UNUSED)
{
    assert_near(number_of("nJ,MHz\n2.5e+09,9e+02\n", FIELD_ENERGY_J), 2.5, 1e-12);
    assert_near(number_of("Frequency,W\n1.25,3\n", FIELD_MHZ), 1250, 0);
    assert_near(number_of("Frequency,W\n1250,3\n", FIELD_MHZ), 1250, 0);
    assert_near(number_of("Frequency,W\n1250000,3\n", FIELD_MHZ), 1250, 0);
    assert_near(number_of("clock (GHz),W\n1.25,3\n", FIELD_MHZ), 1250, 0);
    assert_near(number_of("MHz,cmdlineMHz\n895,900\n", FIELD_MHZ), 900, 0);
    assert_near(number_of("MHz,cmdlineMHz\n895,900\n", FIELD_ACHIEVED_MHZ), 895, 0);
    assert_refused("MHz,W\n1.25,3\n", "no CPU runs at that clock");
}

static void a_share_is_not_a_count(void **state G_GNUC_UNUSED)
{
    assert_true(isnan(number_of("dataset,insts,branches (%)\nmnist,9,6\n", FIELD_BRANCHES)));
    assert_contains(import->notes[NOTE_UNUSED][0].text, "branches (%)");
}

static void no_value_is_unknown_and_noted(void **state G_GNUC_UNUSED)
{
    const char *const cells[] = {"", "0", "n/a", "NaN", "#DIV/0!", "inf"};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        g_autofree char *text = g_strconcat("runtime,insts\n0.5,", cells[i], NULL);
        assert_true(isnan(number_of(text, FIELD_INSTRUCTIONS)));
        assert_contains(import->notes[NOTE_MISSING][0].text, "line 2: insts");
    }
}

static void columns_that_disagree_are_noted(void **state G_GNUC_UNUSED)
{
    assert_near(number_of("ET,runtime\n2,1\n", FIELD_TIME_S), 1, 0);
    assert_contains(import->notes[NOTE_CONTRADICTORY][0].text, "ET is 2, but runtime is 1");
}

static void a_heading_can_be_renamed(void **state G_GNUC_UNUSED)
{
    const course_table_t *const table =
        parse_renamed("Takt,Dauer\n900,250\n", STRINGS("takt=MHz", "Dauer=runtime_ms"));
    assert_near(g_array_index(table->rows, course_row_t, 0).numbers[FIELD_TIME_S], 0.25, 1e-15);
    const course_table_t *const foreign = parse_renamed("Takt,Dauer\n900,250\n", NULL);
    assert_false(foreign->has_header);
    assert_false(course_renames_check(STRINGS("Dauer=duration"), NULL));
}

static void what_has_no_single_reading_is_refused(void **state G_GNUC_UNUSED)
{
    assert_refused("dataset;runtime\nmnist;1,785\n", "line 2: cannot read \"1,785\" as runtime");
    assert_refused("runtime;cycles\n0.25;4\n1.865.819;4\n", "differ in their decimal mark");
    assert_refused("dataset,runtime,\nmnist,0,25,\n", "line 2 has 4 cells");
    assert_refused("dataset,runtime,insts\nmnist,0.2", "line 2 has 2 cells");
    assert_refused("dataset,runtime\nmnist,-1\n", "negative");
    assert_refused("dataset,runtime\nmnist,3 W\n", "unit");
    assert_refused("dataset,runtime\n\"mnist,1\nemnist,2\n", "line 2 opens a quote");
}

static void limits_are_stated(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new("MHz,W\n");
    for (int i = 0; i <= COURSE_ROW_LIMIT; i++)
        g_string_append(text, "900,1\n");
    assert_refused(text->str, "limit of 5000 rows");
    g_autofree char *commas = g_strnfill(300, ',');
    g_string_printf(text, "MHz,W\n900,1%s\n", commas);
    assert_refused(text->str, "256 cells");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_row),
        cmocka_unit_test(clocks_and_energy_have_their_units),
        cmocka_unit_test(a_share_is_not_a_count),
        cmocka_unit_test(no_value_is_unknown_and_noted),
        cmocka_unit_test(columns_that_disagree_are_noted),
        cmocka_unit_test(a_heading_can_be_renamed),
        cmocka_unit_test(what_has_no_single_reading_is_refused),
        cmocka_unit_test(limits_are_stated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
