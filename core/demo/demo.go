// Package demo makes the practice project: a shop, in the middle of a git merge, with two databases.
package demo

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/server/scratch"
)

// Source is the file in the project that has drifted from the oplog.
const Source = "schema.sql"

// The refusals of this package.
const (
	NotEmpty  diag.Code = "demo-folder-not-empty"
	GitFailed diag.Code = "git-failed"
)

// Demo is a practice project, and the server that its targets are on.
type Demo struct {
	Dir       string
	Dev, Prod *scratch.Database

	cluster *scratch.Cluster
	// temporary is the folder to remove at the end, if the user named none.
	temporary string
}

// Start makes the project in a folder that is empty or missing, or with none, in a temporary one.
func Start(ctx context.Context, dir string) (_ *Demo, err error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, diag.Refuse(GitFailed, "the demo is a git repository, and git is not installed").WithHint("install git")
	}
	if entries, err := os.ReadDir(dir); dir != "" && (len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return nil, diag.Refuse(NotEmpty, "%s is not an empty folder", dir).WithHint("name a new folder, or none")
	}
	demo := &Demo{}
	defer func() {
		if err != nil {
			demo.Close()
		}
	}()
	demo.cluster, err = scratch.Start(ctx)
	if err != nil {
		return nil, err
	}
	if dir == "" {
		demo.temporary, err = os.MkdirTemp("", "retrofit-demo-")
		if err != nil {
			return nil, err
		}
		dir = filepath.Join(demo.temporary, "shop")
	}
	demo.Dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	demo.Dev, err = demo.cluster.CreateDatabase(ctx, "shop_dev")
	if err != nil {
		return nil, err
	}
	demo.Prod, err = demo.cluster.CreateDatabase(ctx, "shop_prod")
	if err != nil {
		return nil, err
	}
	return demo, (&story{Demo: demo, ctx: ctx}).tell()
}

// Close stops the server, and removes the project unless the user named its folder.
func (demo *Demo) Close() error {
	// Remove the files first: the server exits by itself if the process is killed.
	removed := os.RemoveAll(demo.temporary)
	if demo.cluster == nil {
		return removed
	}
	return cmp.Or(demo.cluster.Close(), removed)
}
