// What Go calls of libLLVM. A function that returns char* returns NULL, or a message that the caller frees.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { SHIM_STACK_BYTES = 64 << 20, SHIM_BUILTINS = 4 };

typedef struct {
    unsigned major, minor, patch;
    const char *path, *triple, *cpu, *features;
} ShimHost;

typedef struct {
    // Set by the caller.
    void *machine;
    const char *text, *passes, *entry, *new_entry;
    size_t text_size;
    int as_assembly;
    // Set by shim_compile.
    char *output;
    size_t output_size;
    int machine_is_spoilt;
} ShimJob;

char *shim_open(const char *name, ShimHost *host);
char *shim_new_machine(const char *triple, const char *cpu, const char *features, int level, int large_code_model,
                       void **machine, char **data_layout);
char *shim_compile(ShimJob *job);

char *shim_new_jit(void **jit);
char *shim_link(void *jit, const char *object, size_t size, const char *symbol, void **tracker, uint64_t *address);
char *shim_unlink(void *jit, void *tracker);

// Routines that LLVM's code may call and libc lacks.
typedef struct {
    const char *name;
    void *address;
} ShimBuiltin;
extern const ShimBuiltin shim_builtins[SHIM_BUILTINS];
