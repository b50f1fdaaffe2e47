package main

import "golang.org/x/sys/unix"

// askForHugePages has the heap's next bytes mapped in huge pages, where the kernel gives those only on request.
// Faulting small ones in is otherwise a fifth of a run. The block is never touched: once it is
// collected, the heap grows into it.
func askForHugePages(bytes int) {
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE) // a kernel without them only runs slower
}
