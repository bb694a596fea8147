/*
 * No neuron depends on another, so each thread takes a slice of them through the whole run and
 * never waits. A neuron's arithmetic is the same in any slice, and so are its bits.
 */
#include "perceptron/tuned/tuned.h"

#include <sched.h>

#include "perceptron/tuned/aligned.h"
#include "perceptron/tuned/isa.h"

enum {
    /* Every thread prepares every block for itself, which costs as much as two or three neurons. */
    MIN_THREAD_NEURONS = 8,
    /* Weights times samples. Starting a thread costs as much as a tenth of this. */
    MIN_THREAD_WORK = 4000000,
};

typedef struct {
    _Alignas(CACHE_LINE) slice_t slice;
    const uint8_t *pixels;
    const uint16_t *labels;
    size_t count;
    size_t epochs;
    void (*progress)(size_t done, void *context);
    void *context;
    pthread_t thread;
    bool has_thread;
} worker_t;

const char *tuned_isa_name(size_t index)
{
    const isa_t *const isa = isa_at(index);
    return isa ? isa->name : NULL;
}

size_t tuned_thread_count(const tuned_model_t *model, size_t samples)
{
    const double work = (double)model->inputs * (double)model->outputs * (double)samples;
    size_t threads = smaller(model->threads, model->outputs / MIN_THREAD_NEURONS);
    if (work < (double)threads * MIN_THREAD_WORK)
        threads = (size_t)(work / MIN_THREAD_WORK);
    return threads > 1 ? threads : 1;
}

static bool start_on(const cpu_set_t *cpus, pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    const bool has_started = pthread_attr_setaffinity_np(&attributes, sizeof *cpus, cpus) == 0 &&
                             pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

typedef struct {
    cpu_set_t allowed;
    void *(*run)(void *);
    void *argument;
} start_t;

/* The thread lifts its own limit: by the time that its maker could, it may have ended. */
static void *run_freely(void *boxed)
{
    const start_t start = *(const start_t *)boxed;
    free(boxed);
    sched_setaffinity(0, sizeof start.allowed, &start.allowed);
    return start.run(start.argument);
}

bool thread_start_elsewhere(pthread_t *thread, void *(*run)(void *), void *argument)
{
    start_t *const start = malloc(sizeof *start);
    const int here = sched_getcpu();
    if (start && here >= 0 && sched_getaffinity(0, sizeof start->allowed, &start->allowed) == 0) {
        start->run = run;
        start->argument = argument;
        cpu_set_t others = start->allowed;
        CPU_CLR((size_t)here, &others);
        if (CPU_COUNT(&others) > 0 && start_on(&others, thread, run_freely, start))
            return true;
    }
    free(start);
    return pthread_create(thread, NULL, run, argument) == 0;
}

static void *work(void *argument)
{
    worker_t *const worker = argument;
    slice_t *const slice = &worker->slice;
    slice_read_model(slice);
    for (size_t epoch = 0; epoch < worker->epochs; epoch++) {
        for (size_t done = 0; done < worker->count; done += BLOCK) {
            if (worker->progress)
                worker->progress(epoch * worker->count + done, worker->context);
            slice_train(slice, worker->pixels + done * slice->model->inputs, worker->labels + done,
                        worker->count - done);
        }
    }
    slice_write_model(slice);
    return NULL;
}

/* The calling thread does the first worker's job, and that of any whose thread would not start. */
static void run_workers(worker_t *workers, size_t count)
{
    for (size_t i = 1; i < count; i++)
        workers[i].has_thread = thread_start_elsewhere(&workers[i].thread, work, &workers[i]);
    for (size_t i = 0; i < count; i++) {
        if (workers[i].has_thread)
            pthread_join(workers[i].thread, NULL);
        else
            work(&workers[i]);
    }
}

/* Slice `index` of `count` nearly equal ones. */
static bool take_slice(slice_t *slice, const tuned_model_t *model, method_t method, size_t index,
                       size_t count)
{
    const size_t first = model->outputs * index / count;
    const size_t end = model->outputs * (index + 1) / count;
    return slice_init(slice, model, method, first, end - first);
}

bool tuned_train(const tuned_model_t *model, const uint8_t *pixels, const uint16_t *labels,
                 size_t count, size_t epochs, void (*progress)(size_t done, void *context),
                 void *context)
{
    const isa_t *const isa = isa_find(model->isa);
    if (!isa || count == 0 || epochs == 0)
        return isa != NULL;
    const size_t threads = tuned_thread_count(model, count * epochs);
    worker_t *const workers = aligned_zeros(threads, sizeof *workers);
    if (!workers)
        return false;

    const method_t method = method_choose(isa, model, pixels, count);
    bool is_ready = true;
    for (size_t i = 0; i < threads && is_ready; i++) {
        workers[i] = (worker_t){.pixels = pixels,
                                .labels = labels,
                                .count = count,
                                .epochs = epochs,
                                .progress = i == 0 ? progress : NULL,
                                .context = context};
        is_ready = take_slice(&workers[i].slice, model, method, i, threads);
    }
    if (is_ready)
        run_workers(workers, threads);
    if (is_ready && progress)
        progress(count * epochs, context);

    for (size_t i = 0; i < threads; i++)
        slice_release(&workers[i].slice);
    free(workers);
    return is_ready;
}

bool tuned_test(const tuned_model_t *model, const uint8_t *pixels, const uint16_t *labels,
                size_t count, size_t *correct)
{
    const isa_t *const isa = isa_find(model->isa);
    if (!isa)
        return false;
    slice_t slice;
    const bool is_ready = take_slice(&slice, model, method_choose(isa, model, pixels, count), 0, 1);
    if (is_ready) {
        slice_read_model(&slice);
        *correct = 0;
        for (size_t done = 0; done < count; done += BLOCK)
            *correct +=
                slice_test(&slice, pixels + done * model->inputs, labels + done, count - done);
    }
    slice_release(&slice);
    return is_ready;
}
