// What taichi_go._extension needs to keep a Go runtime in the process: room for it, and sharing SIGSEGV with the host.
//
// Go turns a nil dereference into a panic only if its own handler gets the signal, and faulthandler or any library
// may have replaced that handler. So while the compiler runs, a dispatcher gives Go the faults in Go's code and
// leaves every other one to the host. All functions here are called with the GIL held.
#include "native.h"

#include <link.h>
#include <linux/memfd.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "runtime.h"
#include "system.h"

static struct sigaction go_action, host_action;
static uintptr_t go_code_start, go_code_size;
static int borrowers;

static uintptr_t faulting_instruction(const ucontext_t *context) {
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
#error "taichi_go supports x86-64 and AArch64"
#endif
}

static void dispatch(int number, siginfo_t *info, void *context) {
    if (faulting_instruction(context) - go_code_start < go_code_size) {
        go_action.sa_sigaction(number, info, context);
    } else if (host_action.sa_handler == SIG_DFL || host_action.sa_handler == SIG_IGN) {
        sigaction(number, &host_action, NULL);
        raise(number);
    } else if (host_action.sa_flags & SA_SIGINFO) {
        host_action.sa_sigaction(number, info, context);
    } else {
        host_action.sa_handler(number);
    }
}

static int find_go_code(struct dl_phdr_info *library, size_t size, void *handler) {
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)handler - start < segment->p_memsz) {
            go_code_start = start;
            go_code_size = segment->p_memsz;
            return 1;
        }
    }
    return 0;
}

static PyObject *note_go_handler(PyObject *module, PyObject *unused) {
    sigaction(SIGSEGV, NULL, &go_action);
    dl_iterate_phdr(find_go_code, (void *)go_action.sa_sigaction);
    borrowers = 0;
    Py_RETURN_NONE;
}

static PyObject *borrow_faults(PyObject *module, PyObject *unused) {
    struct sigaction current;
    borrowers++;
    sigaction(SIGSEGV, NULL, &current);
    if (current.sa_sigaction != go_action.sa_sigaction && current.sa_sigaction != dispatch) {
        struct sigaction shared = go_action;
        shared.sa_sigaction = dispatch;
        host_action = current;
        sigaction(SIGSEGV, &shared, NULL);
    }
    Py_RETURN_NONE;
}

static PyObject *return_faults(PyObject *module, PyObject *unused) {
    struct sigaction current;
    if (borrowers > 0 && --borrowers == 0 && sigaction(SIGSEGV, NULL, &current) == 0 && current.sa_sigaction == dispatch)
        sigaction(SIGSEGV, &host_action, NULL);
    Py_RETURN_NONE;
}

// Python has os.memfd_create only if it was built against a recent glibc, which conda's is not.
static PyObject *create_memory_file(PyObject *module, PyObject *unused) {
    long descriptor = syscall(SYS_memfd_create, "taichi_go._core", MFD_CLOEXEC);
    return descriptor < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyLong_FromLong(descriptor);
}

static PyObject *room(PyObject *module, PyObject *unused) {
    TiRoom left = ti_room();
    return Py_BuildValue("LL", (long long)left.addresses, (long long)left.writable);
}

// glibc reserves 64 MB for each thread that allocates, for as long as there is room, and so leaves none to Go.
static PyObject *economise_addresses(PyObject *module, PyObject *unused) {
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 2);
#endif
    Py_RETURN_NONE;
}

static PyObject *set_memory_limit(PyObject *module, PyObject *bytes) {
    long long limit = PyLong_AsLongLong(bytes);
    if (PyErr_Occurred()) return NULL;
    ti_set_memory_limit(limit);
    Py_RETURN_NONE;
}

// Go's threads get the default stack, which follows ulimit -s.
static long thread_stack_bytes(void) {
    pthread_attr_t attributes;
    size_t bytes;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return (long)bytes;
}

static PyMethodDef functions[] = {
    {"room", room, METH_NOARGS, "Returns the bytes that the limits of the process leave it to reserve, and to write."},
    {"economise_addresses", economise_addresses, METH_NOARGS, "Has new threads share the C allocator's arenas."},
    {"set_memory_limit", set_memory_limit, METH_O, "Tells the runtime how much memory the process can have."},
    {"create_memory_file", create_memory_file, METH_NOARGS, "Returns the descriptor of a new file in memory."},
    {"note_go_handler", note_go_handler, METH_NOARGS, "Records the SIGSEGV handler of a Go runtime just loaded."},
    {"borrow_faults", borrow_faults, METH_NOARGS, "Makes sure that faults in Go code reach Go."},
    {"return_faults", return_faults, METH_NOARGS, "Undoes borrow_faults."},
    {NULL},
};

int add_go_runtime(PyObject *module) {
    if (PyModule_AddIntConstant(module, "THREAD_STACK_BYTES", thread_stack_bytes()) < 0) return -1;
    return PyModule_AddFunctions(module, functions);
}
