#include "perceptron/cli/inspect.h"

#include <math.h>
#include <time.h>

#include "analysis/probe/region.h"
#include "common/text.h"

/* Agreement */

tuned_model_t tuned_view(const fc_layer_t *layer)
{
    return (tuned_model_t){
        .inputs = (size_t)layer->inputs,
        .outputs = (size_t)layer->outputs,
        .weights = layer->weights.data,
        .velocity = layer->velocity.data,
        .rate = layer->rate,
        .momentum = FC_MOMENTUM,
        .decay = FC_DECAY,
        .threads = 1,
    };
}

double largest_difference(const tensor_t *one, const tensor_t *other, size_t count)
{
    double largest = 0.0;
    for (size_t i = 0; i < count && !isnan(largest); i++) {
        const double difference = fabs(one->data[i] - other->data[i]);
        largest = difference <= largest ? largest : difference;
    }
    return largest;
}

static bool train_others(const fc_layer_t *optimised, const fc_layer_t *tuned, train_plan_t plan)
{
    plan.progress = NULL;
    for (size_t i = 0; i < TRAIN_PHASES; i++)
        plan.is_optimised[i] = true;
    train_run(optimised, &plan);
    const tuned_model_t model = tuned_view(tuned);
    return tuned_train(&model, plan.pixels, plan.labels, plan.count, plan.epochs, NULL, NULL);
}

bool agreement_check(const fc_layer_t *textbook, const train_plan_t *plan, uint64_t seed,
                     agreement_t *agreement)
{
    const int m = textbook->inputs;
    const int n = textbook->outputs;
    fc_layer_t optimised = {0};
    fc_layer_t tuned = {0};
    const bool had_memory = fc_layer_init(&optimised, m, n, 0, textbook->rate, seed) &&
                            fc_layer_init(&tuned, m, n, 0, textbook->rate, seed) &&
                            train_others(&optimised, &tuned, *plan);
    const size_t weights = (size_t)m * (size_t)n;
    if (had_memory)
        *agreement = (agreement_t){
            .optimised = largest_difference(&textbook->weights, &optimised.weights, weights),
            .tuned = largest_difference(&textbook->weights, &tuned.weights, weights),
            .optimised_tuned = largest_difference(&optimised.weights, &tuned.weights, weights),
            .input_gradient =
                largest_difference(&textbook->grads_in, &optimised.grads_in, (size_t)m),
        };
    fc_layer_release(&optimised);
    fc_layer_release(&tuned);
    return had_memory;
}

/* Time per phase, and the trace */

static void phase_enter(const char *operation G_GNUC_UNUSED, void *context)
{
    ((phase_timer_t *)context)->entered_s = region_now_s();
}

static void phase_leave(const char *operation, void *context)
{
    phase_timer_t *const timer = context;
    const double taken_s = region_now_s() - timer->entered_s;
    for (size_t i = 0; i < TRAIN_PHASES; i++) {
        if (operation == train_phases[i].name)
            timer->total_s[i] += fmax(taken_s - timer->clock_cost_s, 0.0);
    }
}

train_observer_t phase_timer_start(phase_timer_t *timer)
{
    *timer = (phase_timer_t){.clock_cost_s = INFINITY};
    for (int trial = 0; trial < 100; trial++) {
        const double before_s = region_now_s();
        timer->clock_cost_s = fmin(timer->clock_cost_s, region_now_s() - before_s);
    }
    return (train_observer_t){phase_enter, phase_leave, timer};
}

enum { EVENTS_PER_SAMPLE = TRAIN_PHASES + 2 };

typedef struct {
    const char *name;
    double wall_us[2]; /* start, end */
    double cpu_us[2];
} event_t;

static void stamp(event_t *event, size_t edge)
{
    struct timespec cpu;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    event->cpu_us[edge] = 1e6 * (double)cpu.tv_sec + 1e-3 * (double)cpu.tv_nsec;
    event->wall_us[edge] = 1e6 * region_now_s();
}

static void trace_enter(const char *operation, void *context)
{
    timeline_t *const trace = context;
    event_t event = {.name = operation};
    stamp(&event, 0);
    trace->open[trace->depth++] = trace->events->len;
    g_array_append_val(trace->events, event);
}

static void trace_leave(const char *operation G_GNUC_UNUSED, void *context)
{
    timeline_t *const trace = context;
    stamp(&g_array_index(trace->events, event_t, trace->open[--trace->depth]), 1);
}

/* With all of its room, so that it does not grow while it is timing. */
train_observer_t timeline_start(timeline_t *trace, arena_t *arena, size_t samples)
{
    GArray *const events =
        g_array_sized_new(false, false, sizeof(event_t), (guint)samples * EVENTS_PER_SAMPLE);
    *trace = (timeline_t){.events = arena_keep(arena, events, (GDestroyNotify)g_array_unref)};
    return (train_observer_t){trace_enter, trace_leave, trace};
}

bool timeline_save(const timeline_t *trace, const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new("{\"displayTimeUnit\": \"ns\", \"traceEvents\": [");
    const event_t *const events = (const event_t *)trace->events->data;
    EACH (const event_t, event, trace->events) {
        g_string_append_printf(
            text,
            "%s\n{\"name\": \"%s\", \"cat\": \"train\", \"ph\": \"X\", \"pid\": 1, \"tid\": 1, "
            "\"ts\": %.3f, \"dur\": %.3f, \"tts\": %.3f, \"tdur\": %.3f}",
            event_index ? "," : "", event->name, event->wall_us[0] - events[0].wall_us[0],
            event->wall_us[1] - event->wall_us[0], event->cpu_us[0] - events[0].cpu_us[0],
            event->cpu_us[1] - event->cpu_us[0]);
    }
    g_string_append(text, "\n]}\n");
    return file_write(path, text->str, text->len, error);
}
