/*
 * Keeps the sampler's signal from changing what a system call does.
 *
 * The library's functions that a signal would cut short are called with it blocked. The kernel
 * restarts nearly all other calls by itself, but a sleeping thread would then be woken again and
 * again. So the handler finishes such a call, and sets the timer only when it returns.
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/stat.h>

#include "analysis/probe/sampler/sampler.h"

#define SIGNAL_BIT(number) ((uint64_t)1 << ((number)-1))
#define CANCEL_BIT SIGNAL_BIT(32) /* glibc's own signal, which no program can block */

/* What differs between CPUs: where a call's number, arguments and result are, and its opcode. */
#if defined(__x86_64__)

#define REGISTER(context, name) ((context)->uc_mcontext.gregs[REG_##name])
#define ADDRESS(context) REGISTER(context, RIP)
#define RESULT(context) REGISTER(context, RAX)
#define CALL_IN(c)                                                                                 \
    REGISTER(c, RAX), REGISTER(c, RDI), REGISTER(c, RSI), REGISTER(c, RDX), REGISTER(c, R10),      \
        REGISTER(c, R8), REGISTER(c, R9)
#define IS_AFTER_CALL(context) (REGISTER(context, RCX) == ADDRESS(context))
static const unsigned char call_opcode[] = {0x0f, 0x05};
__asm__(".text; .type kernel_call, @function; .globl kernel_call; .hidden kernel_call\n"
        "kernel_call: .cfi_startproc; mov (%rdi), %rax; mov 16(%rdi), %rsi; mov 24(%rdi), %rdx\n"
        "mov 32(%rdi), %r10; mov 40(%rdi), %r8; mov 48(%rdi), %r9; mov 8(%rdi), %rdi\n"
        "syscall; ret; .cfi_endproc\n"
        ".type call_on_stack, @function; .globl call_on_stack; .hidden call_on_stack\n"
        "call_on_stack: .cfi_startproc; push %rbp; mov %rsp, %rbp\n"
        ".cfi_def_cfa %rbp, 16; .cfi_offset %rbp, -16\n"
        "mov %rdx, %rsp; call *%rsi; leave; ret; .cfi_endproc");

#elif defined(__aarch64__)

typedef long __attribute__((may_alias)) signed_register_t;
#define REGISTER(context, number) ((signed_register_t *)(context)->uc_mcontext.regs)[number]
#define ADDRESS(context) (*(signed_register_t *)&(context)->uc_mcontext.pc)
#define RESULT(context) REGISTER(context, 0)
#define CALL_IN(c)                                                                                 \
    REGISTER(c, 8), REGISTER(c, 0), REGISTER(c, 1), REGISTER(c, 2), REGISTER(c, 3),                \
        REGISTER(c, 4), REGISTER(c, 5)
#define IS_AFTER_CALL(context)                                                                     \
    ((ADDRESS(context) % 4096 || RESULT(context) == -EINTR) && is_call_at(ADDRESS(context) - 4))
static const unsigned char call_opcode[] = {0x01, 0x00, 0x00, 0xd4};
__asm__(".text; .balign 4; .type kernel_call, %function; .globl kernel_call; .hidden kernel_call\n"
        "kernel_call: .cfi_startproc; ldr x8, [x0]; ldp x4, x5, [x0, 40]; ldp x2, x3, [x0, 24]\n"
        "ldp x0, x1, [x0, 8]; svc 0; ret; .cfi_endproc\n"
        ".type call_on_stack, %function; .globl call_on_stack; .hidden call_on_stack\n"
        "call_on_stack: .cfi_startproc; stp x29, x30, [sp, -16]!; mov x29, sp\n"
        ".cfi_def_cfa x29, 16; .cfi_offset x29, -16; .cfi_offset x30, -8\n"
        "mov sp, x2; blr x1; mov sp, x29; ldp x29, x30, [sp], 16; ret; .cfi_endproc");

#endif

static THREAD_LOCAL uintptr_t just_made;
static THREAD_LOCAL bool is_transferring; /* in read or write, which mend their own results */
static THREAD_LOCAL volatile bool was_signalled;
static THREAD_LOCAL jmp_buf resuming;

uintptr_t context_address(const ucontext_t *context)
{
    return (uintptr_t)ADDRESS(context);
}

uintptr_t calls_just_made(void)
{
    return just_made;
}

static uint64_t change_mask(int how, uint64_t signals)
{
    uint64_t old = 0;
    KERNEL(SYS_rt_sigprocmask, how, (long)&signals, (long)&old, sizeof old);
    return old;
}

bool signal_block(void)
{
    return !(change_mask(SIG_BLOCK, SIGNAL_BIT(SAMPLER_SIGNAL)) & SIGNAL_BIT(SAMPLER_SIGNAL));
}

void signal_unblock(void)
{
    change_mask(SIG_UNBLOCK, SIGNAL_BIT(SAMPLER_SIGNAL));
}

/* Byte by byte, as the next page may not be there. */
static bool is_call_at(long address)
{
    for (size_t i = 0; i < sizeof call_opcode; i++) {
        if (((const unsigned char *)address)[i] != call_opcode[i])
            return false;
    }
    return true;
}

static bool may_sleep(long number)
{
    static const long calls[] = {SYS_futex,  SYS_read,           SYS_write,   SYS_wait4,
                                 SYS_waitid, SYS_openat,         SYS_flock,   SYS_fcntl,
                                 SYS_ioctl,  SYS_recvfrom,       SYS_recvmsg, SYS_readv,
                                 SYS_writev, SYS_mq_timedreceive};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (calls[i] == number)
            return true;
    }
    return false;
}

static void give_up_if_cancelled(void)
{
    uint64_t pending = 0;
    KERNEL(SYS_rt_sigpending, (long)&pending, sizeof pending);
    if (pending & CANCEL_BIT)
        _longjmp(resuming, 1);
}

/*
 * Makes the call that the interrupted code was about to make again, under its signal mask. glibc
 * cancels a thread only if it finds it in its own code; so that signal is held back meanwhile, and
 * the call is left to the program if it comes.
 */
static void restart(ucontext_t *context, const long *call)
{
    const uint64_t ours = change_mask(SIG_BLOCK, CANCEL_BIT);
    if (_setjmp(resuming) == 0) {
        change_mask(SIG_SETMASK, context->uc_sigmask.__val[0] | CANCEL_BIT);
        give_up_if_cancelled();
        RESULT(context) = kernel_call(call);
        ADDRESS(context) += (long)sizeof call_opcode;
    }
    change_mask(SIG_SETMASK, ours | CANCEL_BIT);
}

static bool is_socket(long file)
{
    struct stat info = {0};
    return KERNEL(SYS_fstat, file, (long)&info) == 0 && S_ISSOCK(info.st_mode);
}

/*
 * The kernel keeps what it needs to go on with a timed wait, until a handler returns. For any other
 * call this fails at once, without sleeping. It also does if a signal of the program's came with
 * ours. In the C library that is taken to be the reason, as its other calls are shielded: all but
 * stdio's on a socket with a time limit.
 */
static bool go_on_waiting(ucontext_t *context, long first_argument)
{
    const uint32_t sleeps = thread_sleeps();
    const uint64_t ours =
        change_mask(SIG_SETMASK, context->uc_sigmask.__val[0] | SIGNAL_BIT(SAMPLER_SIGNAL));
    const long result = KERNEL(SYS_restart_syscall);
    change_mask(SIG_SETMASK, ours);
    if (result == -ENOSYS) /* as under an emulator */
        return false;
    RESULT(context) = result;
    if (result != -EINTR)
        return true;
    /* Without a handler of its own, the program cannot have been what broke the call off. */
    return sampler_has_handlers &&
           (thread_sleeps() != sleeps ||
            (is_in_libc(context_address(context)) && !is_socket(first_argument)));
}

bool calls_is_resuming(const ucontext_t *context)
{
    if (!(context->uc_sigmask.__val[0] & CANCEL_BIT))
        return false;
    give_up_if_cancelled();
    return true;
}

bool calls_resume(ucontext_t *context)
{
    const long call[] = {CALL_IN(context)};
    if (is_call_at(ADDRESS(context)) && may_sleep(call[0])) {
        restart(context, call);
        return true;
    }
    if (!IS_AFTER_CALL(context))
        return true;
    was_signalled = true;
    return RESULT(context) != -EINTR || go_on_waiting(context, call[1]) || is_transferring;
}

/* Fits every function below: both CPUs pass integers and pointers alike, and ignore extras. */
typedef long (*function_t)(long, long, long, long, long, long, long);

typedef enum {
    NO_SET,
    MASK,    /* an argument is the signals to block during the call */
    AWAITED, /* or those to wait for */
} set_role_t;

static long call_blocked(function_t function, const long *given, set_role_t role, size_t set_index)
{
    long a[7];
    memcpy(a, given, sizeof a);
    sigset_t set;
    const bool is_needed = sampler_can_interrupt();
    if (is_needed && role != NO_SET && a[set_index]) {
        set = *(const sigset_t *)a[set_index];
        (role == MASK ? sigaddset : sigdelset)(&set, SAMPLER_SIGNAL);
        a[set_index] = (long)&set;
    }
    const bool is_ours_to_unblock = is_needed && signal_block();
    const long result = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    if (is_ours_to_unblock) {
        just_made = (uintptr_t)function;
        signal_unblock();
        just_made = 0;
    }
    return result;
}

/* hidden_NAME() is the library's. It is found at the start, as dlsym is not safe in a handler. */
#define HOOK(name, call)                                                                           \
    __attribute__((constructor)) static function_t hidden_##name(void)                             \
    {                                                                                              \
        static function_t found;                                                                   \
        return found ? found : (found = (function_t)dlsym(RTLD_NEXT, #name));                      \
    }                                                                                              \
    EXPORTED long hook_##name(long, long, long, long, long, long, long) __asm__(#name);            \
    long hook_##name(long a, long b, long c, long d, long e, long f, long g)                       \
    {                                                                                              \
        const function_t function = hidden_##name();                                               \
        const long arguments[] = {a, b, c, d, e, f, g};                                            \
        return call;                                                                               \
    }                                                                                              \
    _Static_assert(true, "takes the semicolon")
#define BLOCKED_WITH(name, role, index) HOOK(name, call_blocked(function, arguments, role, index))
#define BLOCKED(name) BLOCKED_WITH(name, NO_SET, 0)

/*
 * Blocking costs more than a small read or write does, so these take their chance. A signal makes
 * them fail only on a socket with a time limit, and makes only a write or a long read fall short.
 */
static long transfer(function_t function, const long *a, bool is_write)
{
    if (!is_write && a[2] > PIPE_BUF)
        return call_blocked(function, a, NO_SET, 0);
    const int saved_errno = errno;
    is_transferring = true;
    was_signalled = false;
    const long done = function(a[0], a[1], a[2], a[3], 0, 0, 0);
    is_transferring = false;
    if (!was_signalled || (done < 0 ? errno != EINTR : !is_write || done == 0 || done == a[2]))
        return done;
    errno = saved_errno;
    if (done < 0)
        return call_blocked(function, a, NO_SET, 0);
    const long rest = call_blocked(function, (long[7]){a[0], a[1] + done, a[2] - done}, NO_SET, 0);
    errno = saved_errno;
    return rest > 0 ? done + rest : done;
}

/* These are too quick to be worth it, or would pass the blocked signal on. */
static long system_call(function_t function, const long *a)
{
    if (a[0] == SYS_futex || a[0] == SYS_gettid || a[0] == SYS_rt_sigprocmask ||
        a[0] == SYS_clone || a[0] == SYS_execve)
        return function(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    return call_blocked(function, a, NO_SET, 0);
}

/* Our signal wakes the thread, if it is in restart(). */
static long cancel(function_t function, const long *a)
{
    const long result = function(a[0], 0, 0, 0, 0, 0, 0);
    if ((int)result == 0 && sampler_can_interrupt() && (pthread_t)a[0] != pthread_self())
        pthread_kill((pthread_t)a[0], SAMPLER_SIGNAL);
    return result;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
/* clang-format off */
HOOK(read, transfer(function, arguments, false));
HOOK(__read_chk, transfer(function, arguments, false));
HOOK(write, transfer(function, arguments, true));
HOOK(syscall, system_call(function, arguments));
HOOK(pthread_cancel, cancel(function, arguments));

BLOCKED(sleep); BLOCKED(usleep); BLOCKED(nanosleep); BLOCKED(clock_nanosleep); BLOCKED(thrd_sleep);
BLOCKED(pause); BLOCKED(select); BLOCKED(poll); BLOCKED(__poll_chk); BLOCKED(epoll_wait);
BLOCKED(msgrcv); BLOCKED(msgsnd); BLOCKED(semop); BLOCKED(semtimedop); BLOCKED(tcdrain);
BLOCKED(accept); BLOCKED(accept4); BLOCKED(connect);
BLOCKED(recv); BLOCKED(recvfrom); BLOCKED(recvmsg); BLOCKED(recvmmsg);
BLOCKED(__recv_chk); BLOCKED(__recvfrom_chk);
BLOCKED(send); BLOCKED(sendto); BLOCKED(sendmsg); BLOCKED(sendmmsg);
BLOCKED(readv); BLOCKED(writev); BLOCKED(getrandom);
BLOCKED(sendfile); BLOCKED(sendfile64); BLOCKED(splice); BLOCKED(copy_file_range);

BLOCKED_WITH(sigsuspend, MASK, 0); BLOCKED_WITH(pselect, MASK, 5);
BLOCKED_WITH(ppoll, MASK, 3); BLOCKED_WITH(__ppoll_chk, MASK, 3);
BLOCKED_WITH(epoll_pwait, MASK, 4); BLOCKED_WITH(epoll_pwait2, MASK, 4);
BLOCKED_WITH(sigwait, AWAITED, 0); BLOCKED_WITH(sigwaitinfo, AWAITED, 0);
BLOCKED_WITH(sigtimedwait, AWAITED, 0); BLOCKED_WITH(signalfd, AWAITED, 1);
/* clang-format on */
// NOLINTEND(bugprone-reserved-identifier)
