/* Windows offers a fault to every handler in turn, and Go's takes only those in Go's code, so nothing need be shared. */
#include "guest.h"

#include <errno.h>

void ti_guest_note_handler(void) {}
void ti_guest_borrow_faults(void) {}
void ti_guest_return_faults(void) {}

size_t ti_guest_stack_bytes(void) { return 0; }

void ti_economise_addresses(void) {}

int ti_memory_file(void) { return errno = ENOSYS, -1; }
