package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/google/renameio/v2"

	"example.com/retrofit/core/diag"
)

// Versions numbers new migrations after those of a folder.
type Versions struct {
	last  uint64
	width int
}

var versioned = regexp.MustCompile(`^[VU]?(\d{1,19})[._].*\b(sql|go)$`)

const timestamp = "20060102150405"

// VersionsIn goes on from a folder's highest version if it counts 1, 2, 3, and otherwise uses the time.
func VersionsIn(dir string, now time.Time) (*Versions, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unwritable(err)
	}
	v := &Versions{}
	for _, entry := range entries {
		if match := versioned.FindStringSubmatch(entry.Name()); match != nil {
			if version, _ := strconv.ParseUint(match[1], 10, 64); version >= v.last {
				v.last, v.width = version, len(match[1])
			}
		}
	}
	if v.width == 0 || v.width == len(timestamp) {
		clock, _ := strconv.ParseUint(now.UTC().Format(timestamp), 10, 64)
		v.last = max(v.last, clock-1)
	}
	return v, nil
}

// Next returns one more version.
func (v *Versions) Next() string {
	v.last++
	return fmt.Sprintf("%0*d", v.width, v.last)
}

// Write puts all the files into a folder, or none, and returns their paths.
func Write(dir string, files []File) (paths []string, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	err = os.MkdirAll(dir, 0o777)
	for i := 0; err == nil && i < len(files); i++ {
		path := filepath.Join(dir, files[i].Name)
		if err = renameio.WriteFile(path, []byte(files[i].Text), 0o666); err == nil {
			paths = append(paths, path)
		}
	}
	if err == nil {
		return paths, nil
	}
	for _, path := range paths {
		err = errors.Join(err, os.Remove(path))
	}
	return nil, unwritable(err)
}

func unwritable(err error) error {
	return diag.Refuse(Unwritable, "%v", err).WithHint("give --out a folder that you may write to")
}
