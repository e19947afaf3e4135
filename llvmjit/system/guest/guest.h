/* What a host needs of the system to keep a guest, the Go runtime, in its process. Only the binding to CPython links
 * this part of the layer. The host calls one function at a time. */
#ifndef TI_GUEST_H
#define TI_GUEST_H

#include <stddef.h>

/* Records how a guest that has just been loaded handles faults. */
void ti_guest_note_handler(void);

/* Between these two, which nest, faults in the guest's code reach the guest, and all others the host. */
void ti_guest_borrow_faults(void);
void ti_guest_return_faults(void);

/* The addresses that each of the guest's threads takes for its stack, or 0 where no limit can make that matter. */
size_t ti_guest_stack_bytes(void);

/* Has the C allocator reserve fewer addresses for each thread, which leaves them to the guest. */
void ti_economise_addresses(void);

/* Returns the descriptor of a new file in memory, from which a library can be loaded, or -1 with errno set. */
int ti_memory_file(void);

#endif
