#include "analysis/metrics/formulas.h"
#include "tests/support/testing.h"

static void the_lower_roof_binds(void **state G_GNUC_UNUSED)
{
    assert_near(roofline_bound(0.25, 20.0, 50.0), 5.0, 0.0);
    assert_near(roofline_bound(10.0, 20.0, 50.0), 50.0, 0.0);
    assert_near(roofline_ridge(20.0, 50.0), 2.5, 0.0);
}

static void an_unknown_roof_is_not_the_other_one(void **state G_GNUC_UNUSED)
{
    require(isnan(roofline_bound(NAN, 20.0, 50.0)));
    require(isnan(roofline_bound(1.0, NAN, 50.0)));
    require(isnan(roofline_bound(1.0, 20.0, NAN)));
    require(isnan(roofline_ridge(0.0, 50.0)));
}

static void volume_and_flops_on_paper(void **state G_GNUC_UNUSED)
{
    /* Eight elements are one line of each array: three misses and one write-back. */
    assert_near(roofline_volume_bytes(3, 1, 64), 256.0, 0.0);
    assert_near(stream_volume_bytes(STREAM_INNER, 8, 5), 256.0, 0.0);
    assert_near(stream_volume_bytes(STREAM_HOISTED, 8, 5), 256.0, 0.0);
    assert_near(stream_volume_bytes(STREAM_OUTER, 8, 5), 1280.0, 0.0);
    assert_near(stream_flops(STREAM_INNER, 8, 5), 80.0, 0.0);
    assert_near(stream_flops(STREAM_OUTER, 8, 5), 80.0, 0.0);
    assert_near(stream_flops(STREAM_HOISTED, 8, 5), 48.0, 0.0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lower_roof_binds),
        cmocka_unit_test(an_unknown_roof_is_not_the_other_one),
        cmocka_unit_test(volume_and_flops_on_paper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
