#include "_cgo_export.h"

static int serve(TiLaunch *launch, const uint64_t *prints, size_t words) {
    return serveLaunch(((GoLaunch *)launch)->handle, (uint64_t *)prints, words);
}

static const TiHost host = {NULL, serve};

TiStatus go_launch(GoLaunch *launch, uintptr_t body) {
    launch->launch.body = (TiCode)body;
    launch->launch.host = &host;
    return ti_launch(&launch->launch);
}
