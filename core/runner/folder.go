package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"time"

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
		return nil, diag.Refuse(Unwritable, "%v", err).WithHint("give --out a folder that you may write to")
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
