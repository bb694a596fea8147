#include "analysis/worksheet/kernels_agree.h"

static const double tolerance = 1e-9;

/* Enough for momentum to matter, and a block and a part of one for the tuned kernel. */
enum {
    CHECKED_SAMPLES = 50
};

subject_t kernels_check_subject(plan_t *plan, const workload_t *workload)
{
    subject_t subject = plan_trainer(plan, BUILD_O3, workload, ARGS("--check-kernels"));
    subject.name = plan_format(plan, "check-%s", workload->name);
    subject.work.timed = MIN(workload->samples, CHECKED_SAMPLES);
    return subject;
}

static bool agrees(const json_t *differences, const char *pair)
{
    return json_get_number(differences, pair) <= tolerance;
}

static char *amount(const json_t *differences, const char *pair)
{
    const double difference = json_get_number(differences, pair);
    return difference > 0.0 ? g_strdup_printf("off by up to %.2g", difference)
                            : g_strdup("some are not numbers");
}

char *kernels_disagreement(const json_t *output)
{
    const json_t *const differences = json_object_get(output, "differences");
    const bool is_optimised_same = agrees(differences, "optimised");
    const bool is_tuned_same = agrees(differences, "tuned");
    if (is_optimised_same && is_tuned_same) {
        if (agrees(differences, "input_gradient"))
            return NULL;
        g_autofree char *off = amount(differences, "input_gradient");
        return g_strdup_printf("The textbook and the optimised fc_calc_grads give DIFFERENT input "
                               "gradients (%s), so they do not do the same work.",
                               off);
    }
    const char *odd = "The textbook, optimised and tuned code all give DIFFERENT weights";
    const char *place = "perceptron/";
    if (is_optimised_same) {
        odd = "The tuned kernel gives DIFFERENT weights from the textbook and optimised code";
        place = "perceptron/tuned/";
    } else if (is_tuned_same) {
        odd = "The optimised phases give DIFFERENT weights from the textbook and tuned code";
        place = "perceptron/fc_optimised.c";
    } else if (agrees(differences, "optimised_tuned")) {
        odd = "The textbook code gives DIFFERENT weights from the optimised and tuned code";
        place = "perceptron/fc_phases.c";
    }
    g_autofree char *off = amount(differences, is_optimised_same ? "tuned" : "optimised");
    return g_strdup_printf("%s (%s after %.0f samples). Look for a mistake in %s.", odd, off,
                           json_get_number(output, "train_samples"), place);
}
