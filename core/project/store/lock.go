package store

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"example.com/retrofit/core/base/diag"
)

// The refusals of this package.
const (
	LockFailed       diag.Code = "project-lock-failed"
	WriteFailed      diag.Code = "write-failed"
	WriteInterrupted diag.Code = "write-interrupted"
)

const lockRetry = 3 * time.Millisecond

// View runs read while no write is under way, after finishing any that was cut short.
func View(ctx context.Context, root string, read func() error) error {
	cutShort := false
	err := locked(ctx, root, (*flock.Flock).TryRLockContext, func() error {
		_, err := os.Lstat(filepath.Join(root, stagingFolder))
		cutShort = err == nil
		if cutShort {
			return nil
		}
		return read()
	})
	if !cutShort {
		return err
	}
	return Update(ctx, root, func() ([]Edit, error) { return nil, read() })
}

// Update runs decide while nobody else reads or writes, and then makes all of its edits or none.
func Update(ctx context.Context, root string, decide func() ([]Edit, error)) error {
	return locked(ctx, root, (*flock.Flock).TryLockContext, func() error {
		j := journal{root}
		if err := j.recover(); err != nil {
			return err
		}
		edits, err := decide()
		if err != nil || len(edits) == 0 {
			return err
		}
		return j.commit(ctx, edits)
	})
}

// The lock is on the project's folder itself: it needs no file, and ends with its process.
func locked(ctx context.Context, root string, take func(*flock.Flock, context.Context, time.Duration) (bool, error), work func() error) error {
	lock := flock.New(root, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if _, err := take(lock, ctx, lockRetry); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return diag.Refuse(LockFailed, "cannot lock %s: %v", root, err).WithHint("keep the project on a file system that supports flock")
	}
	return work()
}
