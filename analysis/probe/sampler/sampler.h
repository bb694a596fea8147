/*
 * sampler.h: between the files of sampler.so, which plab preloads into the program that it samples.
 *
 * Samples are due at random points of each thread's own CPU time. A timer on the CPU clock would
 * need no more than that, but the kernel looks at those only at its tick, and the tick is also
 * when it hands the CPU over and ends many sleeps. Work that comes in bursts shorter than a tick
 * is then hit too seldom or too often. So each sample is awaited with an exact timer on the wall
 * clock, which needs no permission either. Its signal can arrive in a system call, and calls.c
 * keeps the program from noticing.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>

#include "analysis/probe/sampler/log.h"

/* Few programs use it, -pg does not, and it is ignored by default: a stray one kills nobody. */
#define SAMPLER_SIGNAL SIGURG

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* sampler.c. Whether this process is being sampled; the first call starts that. */
bool sampler_is_active(void);
bool sampler_can_interrupt(void); /* whether this thread has an exact timer */
void sampler_start_thread(void);
void sampler_stop_thread(void);
void sampler_mark_region(bool is_begin);

/* The program installs a handler of its own, which must not come to run on a stack that we lent. */
void sampler_note_handler(void);
extern _Atomic bool sampler_has_handlers;

/* The program wants the signal for itself: stop for good, and put its disposition back. */
void sampler_give_up(void);

/* The disposition that the program believes the signal to have. */
extern struct sigaction sampler_shown_action;

uint64_t clock_ns(clockid_t clock);
uint32_t thread_sleeps(void);

/* stack.c. False if this C library cannot name an address from a signal handler. */
bool stack_prepare(void);
bool is_in_libc(uintptr_t address);

/*
 * The interrupted code's frames, as the log has them; before them `callee`, unless that is 0.
 * `frames` has room for SAMPLER_FRAME_LIMIT. Safe in a signal handler.
 */
size_t stack_read(sampler_log_t *log, uintptr_t interrupted, uintptr_t callee, uint64_t *frames);

/* hooks.c: the C library's own, which the sampler's hides. */
int real_sigaction(int number, const struct sigaction *action, struct sigaction *old);

/* calls.c. A system call with up to six arguments, past every hook. It gives -errno on failure. */
long kernel_call(const long *number_and_arguments);
#define KERNEL(...) kernel_call((const long[7]){__VA_ARGS__})

void call_on_stack(void *argument, void (*function)(void *), void *stack_top);
uintptr_t context_address(const ucontext_t *context);

/* Our signal alone. signal_block says whether it was unblocked before. */
bool signal_block(void);
void signal_unblock(void);

/* In the handler: finishes any system call that the signal broke off. False if it cannot. */
bool calls_resume(ucontext_t *context);

/* Whether the signal came during that, in which case the handler must do nothing. */
bool calls_is_resuming(const ucontext_t *context);

/* The library function that the signal was held back for, whose time it stands for; or 0. */
uintptr_t calls_just_made(void);
