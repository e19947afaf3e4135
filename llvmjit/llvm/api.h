// The part of LLVM's C API that is used, declared here so that building needs no LLVM headers.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef void *Ref;

typedef struct {
    Ref name;
    uint64_t address;
    uint8_t generic_flags, target_flags;
} SymbolDefinition;

#define LLVM_FUNCTIONS(F)                                                                              \
    F(char *, GetDefaultTargetTriple, void)                                                            \
    F(char *, GetHostCPUName, void)                                                                    \
    F(char *, GetHostCPUFeatures, void)                                                                \
    F(int, GetTargetFromTriple, const char *, Ref *, char **)                                          \
    F(Ref, CreateTargetMachine, Ref, const char *, const char *, const char *, int, int, int)          \
    F(Ref, CreateTargetDataLayout, Ref)                                                                \
    F(char *, CopyStringRepOfTargetData, Ref)                                                          \
    F(void, DisposeTargetData, Ref)                                                                    \
    F(void, InstallFatalErrorHandler, void (*)(const char *))                                          \
    F(Ref, ContextCreate, void)                                                                        \
    F(void, ContextDispose, Ref)                                                                       \
    F(void, ContextSetDiagnosticHandler, Ref, void (*)(Ref, void *), void *)                           \
    F(int, GetDiagInfoSeverity, Ref)                                                                   \
    F(char *, GetDiagInfoDescription, Ref)                                                             \
    F(Ref, CreateMemoryBufferWithMemoryRangeCopy, const char *, size_t, const char *)                  \
    F(const char *, GetBufferStart, Ref)                                                               \
    F(size_t, GetBufferSize, Ref)                                                                      \
    F(void, DisposeMemoryBuffer, Ref)                                                                  \
    F(int, ParseIRInContext, Ref, Ref, Ref *, char **)                                                 \
    F(int, VerifyModule, Ref, int, char **)                                                            \
    F(Ref, GetNamedFunction, Ref, const char *)                                                        \
    F(void, SetValueName2, Ref, const char *, size_t)                                                  \
    F(Ref, CreatePassBuilderOptions, void)                                                             \
    F(void, PassBuilderOptionsSetLoopVectorization, Ref, int)                                          \
    F(void, PassBuilderOptionsSetSLPVectorization, Ref, int)                                           \
    F(void, DisposePassBuilderOptions, Ref)                                                            \
    F(Ref, RunPasses, Ref, const char *, Ref, Ref)                                                     \
    F(int, TargetMachineEmitToMemoryBuffer, Ref, Ref, int, char **, Ref *)                             \
    F(void, DisposeMessage, char *)                                                                    \
    F(char *, GetErrorMessage, Ref)                                                                    \
    F(void, DisposeErrorMessage, char *)                                                               \
    F(Ref, OrcCreateLLJIT, Ref *, Ref)                                                                 \
    F(Ref, OrcLLJITGetMainJITDylib, Ref)                                                               \
    F(Ref, OrcLLJITGetExecutionSession, Ref)                                                           \
    F(Ref, OrcLLJITMangleAndIntern, Ref, const char *)                                                 \
    F(Ref, OrcLLJITAddObjectFileWithRT, Ref, Ref, Ref)                                                 \
    F(Ref, OrcLLJITLookup, Ref, uint64_t *, const char *)                                              \
    F(void, OrcExecutionSessionSetErrorReporter, Ref, void (*)(void *, Ref), void *)                   \
    F(Ref, OrcExecutionSessionGetSymbolStringPool, Ref)                                                \
    F(void, OrcSymbolStringPoolClearDeadEntries, Ref)                                                  \
    F(Ref, OrcCreateDynamicLibrarySearchGeneratorForProcess, Ref *, char, void *, void *)              \
    F(void, OrcJITDylibAddGenerator, Ref, Ref)                                                         \
    F(Ref, OrcAbsoluteSymbols, SymbolDefinition *, size_t)                                             \
    F(Ref, OrcJITDylibDefine, Ref, Ref)                                                                \
    F(Ref, OrcJITDylibCreateResourceTracker, Ref)                                                      \
    F(Ref, OrcResourceTrackerRemove, Ref)                                                              \
    F(void, OrcReleaseResourceTracker, Ref)

typedef struct {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    LLVM_FUNCTIONS(DECLARE)
#undef DECLARE
    void (*ContextSetOpaquePointers)(Ref, int); // only in LLVM 15 and 16
} Api;

// Values of LLVM's enumerations.
enum { RELOCATION_PIC = 2, CODE_MODEL_SMALL = 3, CODE_MODEL_LARGE = 6 };
enum { VERIFIER_RETURNS_STATUS = 2, ASSEMBLY_FILE = 0, OBJECT_FILE = 1, SEVERITY_ERROR = 0 };
enum { SYMBOL_EXPORTED = 1, SYMBOL_CALLABLE = 4 };
