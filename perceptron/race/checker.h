/*
 * checker.h: compares the phases that were linked in with the textbook's. Plain C11 on libc.
 *
 * It prints the notes of analysis/probe/plab_exercise.h. Before it calls the entry it says where it
 * is, so that a crash has a place too.
 */
#pragma once

#include "perceptron/train.h"

/* The entry's, in the order that they run. */
extern const struct entry_phase {
    const char *name;
    train_phase_t run;
} entry_phases[TRAIN_PHASES];

typedef struct {
    int inputs;
    int outputs;
} shape_t;

typedef struct {
    double (*uniform)(void); /* in [0, 1), from a fresh seed */
    double tolerance;        /* of |got - expected| / max(1, |expected|) */
    bool is_fenced;          /* values around each array show a stray write; ASan needs them away */
    double max_error;
    int shapes_passed;
    size_t call; /* of each phase on this shape, from 1 */
    bool is_training;
} checker_t;

/* Each is true if the entry agrees. Every phase alone, on random values and many shapes. */
bool checker_phases(checker_t *checker);

/* Many samples of the plan, from the trainer's first weights. */
bool checker_training(checker_t *checker, shape_t shape, double rate, const train_plan_t *plan);
