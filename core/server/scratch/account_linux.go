package scratch

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// startSeeingOnly starts cmd in a mount namespace of its own, where the folder closed holds
// nothing but prefix. No permission changes, and paths compiled into the server stay right.
func startSeeingOnly(prefix, closed string, cmd *exec.Cmd) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so no other goroutine runs in the namespace
		err := maskAllBut(prefix, closed)
		if err == nil {
			err = cmd.Start()
		}
		started <- err
	}()
	return <-started
}

func maskAllBut(prefix, closed string) error {
	if err := syscall.Unshare(syscall.CLONE_NEWNS); err != nil {
		return err
	}
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return err
	}
	kept, err := os.Open(prefix)
	if err != nil {
		return err
	}
	defer kept.Close()
	if err := syscall.Mount("tmpfs", closed, "tmpfs", 0, "mode=0755"); err != nil {
		return err
	}
	syscall.Umask(0o022) // since the unshare, this thread's own
	if err := os.MkdirAll(prefix, 0o755); err != nil {
		return err
	}
	return syscall.Mount(fmt.Sprintf("/proc/thread-self/fd/%d", kept.Fd()), prefix, "", syscall.MS_BIND, "")
}
