#include "shim.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../system/system.h"
#include "api.h"

enum { OLDEST_MAJOR = 15 };

static Api llvm;

static char *join(const char *first, const char *second) {
    char *text = malloc(strlen(first) + strlen(second) + 1);
    if (!text) abort();
    return strcat(strcpy(text, first), second);
}

static char *take_message(const char *stage, char *message) {
    char *text = join(stage, message ? message : "no details");
    llvm.DisposeMessage(message);
    return text;
}

static char *take_error(const char *stage, Ref error) {
    if (!error) return NULL;
    char *message = llvm.GetErrorMessage(error);
    char *text = join(stage, message);
    llvm.DisposeErrorMessage(message);
    return text;
}

// Compiling

typedef struct {
    ShimJob *job;
    char *error;
    jmp_buf escape;
} Attempt;

static _Thread_local Attempt *current_attempt;

// LLVM exits the process if this returns. What the attempt had allocated is leaked, as it may be half-built.
static void on_fatal_error(const char *reason) {
    if (!current_attempt) {
        fprintf(stderr, "LLVM ERROR: %s\n", reason);
        return;
    }
    current_attempt->error = join("LLVM gave up: ", reason);
    current_attempt->job->machine_is_spoilt = 1;
    longjmp(current_attempt->escape, 1);
}

static void on_diagnostic(Ref diagnostic, void *first_error) {
    char **error = first_error;
    if (llvm.GetDiagInfoSeverity(diagnostic) == SEVERITY_ERROR && !*error)
        *error = take_message("LLVM reported: ", llvm.GetDiagInfoDescription(diagnostic));
}

static char *optimise(ShimJob *job, Ref module) {
    if (!job->passes[0]) return NULL;
    Ref options = llvm.CreatePassBuilderOptions();
    llvm.PassBuilderOptionsSetLoopVectorization(options, 1);
    llvm.PassBuilderOptionsSetSLPVectorization(options, 1);
    char *error = take_error("LLVM's passes failed: ", llvm.RunPasses(module, job->passes, job->machine, options));
    llvm.DisposePassBuilderOptions(options);
    return error;
}

static char *emit(ShimJob *job, Ref module) {
    char *message = NULL;
    Ref buffer;
    int kind = job->as_assembly ? ASSEMBLY_FILE : OBJECT_FILE;
    if (llvm.TargetMachineEmitToMemoryBuffer(job->machine, module, kind, &message, &buffer))
        return take_message("LLVM could not emit code: ", message);
    job->output_size = llvm.GetBufferSize(buffer);
    job->output = malloc(job->output_size);
    if (job->output) memcpy(job->output, llvm.GetBufferStart(buffer), job->output_size);
    llvm.DisposeMemoryBuffer(buffer);
    return job->output ? NULL : strdup("out of memory");
}

// The context owns the module, and the parser its buffer.
static char *translate(ShimJob *job, Ref context) {
    char *message = NULL;
    Ref module, text = llvm.CreateMemoryBufferWithMemoryRangeCopy(job->text, job->text_size, "kernel");
    if (llvm.ParseIRInContext(context, text, &module, &message))
        return take_message("LLVM could not parse the module: ", message);
    if (llvm.VerifyModule(module, VERIFIER_RETURNS_STATUS, &message))
        return take_message("LLVM's verifier refused the module: ", message);
    llvm.DisposeMessage(message);
    Ref entry = llvm.GetNamedFunction(module, job->entry);
    if (!entry) return join("the module has no function named ", job->entry);
    llvm.SetValueName2(entry, job->new_entry, strlen(job->new_entry));
    char *error = optimise(job, module);
    return error ? error : emit(job, module);
}

static void attempt_job(void *argument) {
    current_attempt = argument;
    if (setjmp(current_attempt->escape)) return;
    Ref context = llvm.ContextCreate();
    if (llvm.ContextSetOpaquePointers) llvm.ContextSetOpaquePointers(context, 1);
    llvm.ContextSetDiagnosticHandler(context, on_diagnostic, &current_attempt->error);
    char *error = translate(current_attempt->job, context);
    llvm.ContextDispose(context);
    if (current_attempt->error) free(error);
    else current_attempt->error = error;
}

// Each job gets a thread of its own: LLVM recurses deeply, and a fatal error leaves its thread-locals dangling.
char *shim_compile(ShimJob *job) {
    Attempt attempt = {.job = job};
    if (!ti_thread_run(attempt_job, &attempt, SHIM_STACK_BYTES)) attempt_job(&attempt);
    current_attempt = NULL;
    return attempt.error;
}

// Opening the library

static bool initialise(void *library, const char *architecture, const char *part) {
    char name[64];
    snprintf(name, sizeof name, "LLVMInitialize%s%s", architecture, part);
    void (*function)(void) = ti_library_symbol(library, name);
    if (function) function();
    return function != NULL;
}

// A library may have been built without some of them.
static void initialise_architectures(void *library) {
    static const char *const architectures[] = {"X86", "AArch64"};
    static const char *const parts[] = {"TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"};
    for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++)
        for (size_t k = 0; k < sizeof parts / sizeof *parts && initialise(library, architectures[i], parts[k]); k++) {}
}

static char *bind_functions(void *library, ShimHost *host) {
    void (*get_version)(unsigned *, unsigned *, unsigned *) = ti_library_symbol(library, "LLVMGetVersion");
    llvm.ContextSetOpaquePointers = ti_library_symbol(library, "LLVMContextSetOpaquePointers");
    if (get_version) get_version(&host->major, &host->minor, &host->patch);
    else if (llvm.ContextSetOpaquePointers) host->major = OLDEST_MAJOR;
    else return strdup("it is older than LLVM 15, or does not export LLVM's C API");
#define BIND(result, name, ...) \
    if (!(llvm.name = ti_library_symbol(library, "LLVM" #name))) return strdup("it lacks LLVM" #name);
    LLVM_FUNCTIONS(BIND)
#undef BIND
    initialise_architectures(library);
    return NULL;
}

char *shim_open(const char *name, ShimHost *host) {
    const char *reason;
    void *library = ti_library_open(name, &reason);
    if (!library) return strdup(reason);
    char *error = bind_functions(library, host);
    if (error) return error;
    host->path = ti_library_path((void *)llvm.ContextCreate);
    host->triple = llvm.GetDefaultTargetTriple();
    host->cpu = llvm.GetHostCPUName();
    host->features = llvm.GetHostCPUFeatures();
    llvm.InstallFatalErrorHandler(on_fatal_error);
    return NULL;
}

char *shim_new_machine(const char *triple, const char *cpu, const char *features, int level, int large_code_model,
                       void **machine, char **data_layout) {
    Ref target;
    char *message = NULL;
    if (llvm.GetTargetFromTriple(triple, &target, &message)) {
        llvm.DisposeMessage(message);
        return join("this LLVM cannot generate code for ", triple);
    }
    int model = large_code_model ? CODE_MODEL_LARGE : CODE_MODEL_SMALL;
    *machine = llvm.CreateTargetMachine(target, triple, cpu, features, level, RELOCATION_PIC, model);
    if (!*machine) return join("this LLVM cannot generate code for ", triple);
    Ref layout = llvm.CreateTargetDataLayout(*machine);
    *data_layout = take_message("", llvm.CopyStringRepOfTargetData(layout));
    llvm.DisposeTargetData(layout);
    return NULL;
}

// Linking

// A failed lookup says only that it failed; the reason arrives here, on the same thread.
static _Thread_local char *link_failure;

static void on_link_error(void *unused, Ref error) {
    free(link_failure);
    link_failure = take_error("", error);
}

char *shim_new_jit(void **jit) {
    const char *stage = "LLVM could not start its JIT: ";
    char *error = take_error(stage, llvm.OrcCreateLLJIT(jit, NULL));
    if (error) return error;
    llvm.OrcExecutionSessionSetErrorReporter(llvm.OrcLLJITGetExecutionSession(*jit), on_link_error, NULL);
    Ref generator, main = llvm.OrcLLJITGetMainJITDylib(*jit);
    error = take_error(stage, llvm.OrcCreateDynamicLibrarySearchGeneratorForProcess(&generator, 0, NULL, NULL));
    if (!error) llvm.OrcJITDylibAddGenerator(main, generator);
    for (const ShimBuiltin *builtin = shim_builtins; builtin < shim_builtins + SHIM_BUILTINS && !error; builtin++) {
        SymbolDefinition symbol = {llvm.OrcLLJITMangleAndIntern(*jit, builtin->name), (uintptr_t)builtin->address,
                                   SYMBOL_EXPORTED | SYMBOL_CALLABLE, 0};
        error = take_error(stage, llvm.OrcJITDylibDefine(main, llvm.OrcAbsoluteSymbols(&symbol, 1)));
    }
    return error;
}

char *shim_link(void *jit, const char *object, size_t size, const char *symbol, void **tracker, uint64_t *address) {
    const char *stage = "LLVM could not link the code: ";
    *tracker = llvm.OrcJITDylibCreateResourceTracker(llvm.OrcLLJITGetMainJITDylib(jit));
    Ref buffer = llvm.CreateMemoryBufferWithMemoryRangeCopy(object, size, symbol);
    char *error = take_error(stage, llvm.OrcLLJITAddObjectFileWithRT(jit, *tracker, buffer));
    if (!error) error = take_error(stage, llvm.OrcLLJITLookup(jit, address, symbol));
    if (!error) return NULL;
    if (link_failure) {
        free(error);
        error = join(stage, link_failure);
        free(link_failure);
        link_failure = NULL;
    }
    free(shim_unlink(jit, *tracker));
    return error;
}

char *shim_unlink(void *jit, void *tracker) {
    char *error = take_error("LLVM could not free the code: ", llvm.OrcResourceTrackerRemove(tracker));
    llvm.OrcReleaseResourceTracker(tracker);
    llvm.OrcSymbolStringPoolClearDeadEntries(
        llvm.OrcExecutionSessionGetSymbolStringPool(llvm.OrcLLJITGetExecutionSession(jit)));
    return error;
}
