/* Go turns a nil dereference into a panic only if its own handler gets SIGSEGV, and faulthandler or any library may
 * have replaced that handler. So while the guest runs, a dispatcher gives it the faults in its code and leaves every
 * other one to the host. */
#include "guest.h"

#include <pthread.h>

#include "faults.h"

static struct sigaction guest_action, host_action;
static TiCodeRange guest_code;
static int borrowers;

static void dispatch(int number, siginfo_t *info, void *context) {
    if (ti_faulting_instruction(context) - guest_code.start < guest_code.bytes) {
        guest_action.sa_sigaction(number, info, context);
    } else if (host_action.sa_handler == SIG_DFL || host_action.sa_handler == SIG_IGN) {
        sigaction(number, &host_action, NULL);
        raise(number);
    } else if (host_action.sa_flags & SA_SIGINFO) {
        host_action.sa_sigaction(number, info, context);
    } else {
        host_action.sa_handler(number);
    }
}

void ti_guest_note_handler(void) {
    sigaction(SIGSEGV, NULL, &guest_action);
    guest_code = ti_code_around((void *)guest_action.sa_sigaction);
    borrowers = 0;
}

void ti_guest_borrow_faults(void) {
    struct sigaction current;
    borrowers++;
    sigaction(SIGSEGV, NULL, &current);
    if (current.sa_sigaction != guest_action.sa_sigaction && current.sa_sigaction != dispatch) {
        struct sigaction shared = guest_action;
        shared.sa_sigaction = dispatch;
        host_action = current;
        sigaction(SIGSEGV, &shared, NULL);
    }
}

void ti_guest_return_faults(void) {
    struct sigaction current;
    if (borrowers > 0 && --borrowers == 0 && sigaction(SIGSEGV, NULL, &current) == 0 && current.sa_sigaction == dispatch)
        sigaction(SIGSEGV, &host_action, NULL);
}

/* The default follows ulimit -s. */
size_t ti_guest_stack_bytes(void) {
    pthread_attr_t attributes;
    size_t bytes;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes;
}
