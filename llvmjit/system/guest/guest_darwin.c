#include "guest.h"

#include <dlfcn.h>
#include <errno.h>
#include <mach-o/getsect.h>
#include <sys/ucontext.h>

#include "faults.h"

TiCodeRange ti_code_around(void *function) {
    Dl_info origin;
    unsigned long bytes = 0;
    uint8_t *start = dladdr(function, &origin) ? getsegmentdata(origin.dli_fbase, "__TEXT", &bytes) : NULL;
    return (TiCodeRange){(uintptr_t)start, bytes};
}

uintptr_t ti_faulting_instruction(const void *context) {
    mcontext_t registers = ((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    return registers->__ss.__rip;
#else
    return __darwin_arm_thread_state64_get_pc(registers->__ss);
#endif
}

void ti_economise_addresses(void) {}

int ti_memory_file(void) { return errno = ENOSYS, -1; }
