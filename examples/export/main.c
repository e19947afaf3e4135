/* Flies a glider with the kernels of life.py, which says how to build this. */
#include <stdio.h>

#include "life.h"

int main(void) {
    const uint8_t glider[3][3] = {{0, 1, 0}, {0, 0, 1}, {1, 1, 1}};
    life_state *state = life_state_create();
    int status = state ? life_place(state, glider[0], 3, 3, 0, 0) : LIFE_NO_MEMORY;
    int32_t alive = 0;
    for (int generation = 0; generation < 16 && status == LIFE_OK; generation++) status = life_step(state, &alive);
    if (status != LIFE_OK) {
        fprintf(stderr, "%s\n", life_last_error());
    } else {
        for (int y = 0; y < life_extent0_cells; y++) {
            for (int x = 0; x < life_extent1_cells; x++) putchar(".#"[life_field_cells(state)[life_index_cells(y, x)]]);
            putchar('\n');
        }
        printf("%d alive\n", (int)alive);
    }
    life_state_free(state);
    return status;
}
