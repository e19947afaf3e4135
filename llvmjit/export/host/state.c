/* The state is one mapping, which holds every tree of fields. */
#include "../system/system.h"
#include "host.h"

void *ti_state_create(void) {
    size_t bytes = (size_t)ti_library.state_bytes;
    /* The system would promise more than it has, and then kill the process. */
    char *state = ti_library.state_bytes <= ti_memory_limit() ? ti_memory_reserve(bytes) : NULL;
    if (!state || !ti_memory_commit(state, bytes)) {
        ti_state_free(state);
        ti_error(TI_CALL_NO_MEMORY, "there is no room for a state of %llu bytes", (unsigned long long)bytes);
        return NULL;
    }
    ti_memory_expect(state, bytes, TI_USED_THROUGHOUT);
    for (const TiPiece *piece = ti_library.pieces; piece->bytes; piece++)
        memcpy(state + piece->offset, ti_library.contents() + piece->source, (size_t)piece->bytes);
    return state;
}

void ti_state_free(void *state) {
    if (state) ti_memory_release(state, (size_t)ti_library.state_bytes);
}
