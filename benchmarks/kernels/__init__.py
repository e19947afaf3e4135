"""The workloads in the kernel language. The worker decides which package answers to `import taichi`."""
