//go:build !linux

package scratch

import (
	"errors"
	"os/exec"
)

func startSeeingOnly(_, _ string, _ *exec.Cmd) error { return errors.ErrUnsupported }
