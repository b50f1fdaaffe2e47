package text

import (
	"cmp"
	"context"
	"os"
	"os/exec"
)

// Editor is the command that opens a file in the user's editor. It goes through the shell, as git does,
// since the variable may hold arguments.
func Editor(ctx context.Context, file string) *exec.Cmd {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	return exec.CommandContext(ctx, "sh", "-c", editor+` "$@"`, editor, file)
}
