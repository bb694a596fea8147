/*
 * Stands in for the readers of datasets in perceptron-pack, the trainer that plab runs. Loading
 * their libraries is nine tenths of the start-up, which plab would pay thousands of times.
 */
#include "datasets/dataset.h"

dataset_t *dataset_load(const dataset_request_t *request, GError **error)
{
    return null_input(error, "this program reads only --pack; train on %s with `perceptron`",
                      request->name);
}
