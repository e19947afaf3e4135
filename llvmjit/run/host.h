/* A launch by Go. Its memory is Go's, pinned while it runs. */
#include "../rt/runtime.h"

typedef struct {
    TiLaunch launch;
    uintptr_t handle; /* of the Go side */
} GoLaunch;

TiStatus go_launch(GoLaunch *launch, uintptr_t body);
