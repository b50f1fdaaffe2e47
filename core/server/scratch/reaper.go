package scratch

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// reaperScript waits for its input to close, which the kernel sees to even after SIGKILL. It then
// stops its process group, waits until no server process holds descriptor 3, and removes the folder.
const reaperScript = `trap '' HUP INT QUIT TERM; read -r _; kill -s QUIT 0; read -r _ <&3; command -p rm -rf -- "$1"`

// reaper is a helper process that outlives this one just long enough to clean up after it.
type reaper struct {
	group int
	alive *os.File
	reap  func() error
}

func startReaper(dir string) (*reaper, error) {
	watched, alive, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()
	cmd := exec.Command("/bin/sh", "-c", reaperScript, "retrofit-reaper", dir)
	cmd.Dir, cmd.ExtraFiles = "/", []*os.File{watched}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		alive.Close()
		return nil, err
	}
	return &reaper{group: cmd.Process.Pid, alive: alive, reap: sync.OnceValue(func() error {
		alive.Close()
		input.Close()
		if err := cmd.Wait(); err != nil {
			return fmt.Errorf("removing the throwaway cluster in %s: %w", dir, err)
		}
		return nil
	})}, nil
}

// adopt makes cmd one of the processes that the reaper stops and waits for.
func (r *reaper) adopt(cmd *exec.Cmd) {
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, r.group
	cmd.ExtraFiles = []*os.File{r.alive}
}
