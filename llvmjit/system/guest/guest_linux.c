#include "guest.h"

#include <link.h>
#include <linux/memfd.h>
#include <malloc.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "faults.h"

/* The range starts as an empty one at the function. */
static int widen_to_segment(struct dl_phdr_info *library, size_t size, void *found) {
    (void)size;
    TiCodeRange *range = found;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && range->start - start < segment->p_memsz) {
            *range = (TiCodeRange){start, segment->p_memsz};
            return 1;
        }
    }
    return 0;
}

TiCodeRange ti_code_around(void *function) {
    TiCodeRange range = {(uintptr_t)function, 0};
    dl_iterate_phdr(widen_to_segment, &range);
    return range;
}

uintptr_t ti_faulting_instruction(const void *context) {
    const mcontext_t *registers = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    return (uintptr_t)registers->gregs[REG_RIP];
#else
    return registers->pc;
#endif
}

/* glibc reserves 64 MB for each thread that allocates, for as long as there is room. */
void ti_economise_addresses(void) {
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 2);
#endif
}

/* Python has os.memfd_create only if it was built against a recent glibc, which conda's is not. */
int ti_memory_file(void) { return (int)syscall(SYS_memfd_create, "taichi_go._core", MFD_CLOEXEC); }
