package runner

import (
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"example.com/retrofit/core/base/text"
)

// Versions numbers new migrations after those of a folder.
type Versions struct {
	last  uint64
	width int
}

// Flyway's B files are baselines, and a version below one is never applied.
var versioned = text.Pattern(`^[VUB]?(\d{1,19})(\D.*)?\.(sql|go|java|kt)$`)

const timestamp = "20060102150405"

// VersionsIn goes on from a folder's highest version if it counts 1, 2, 3, and otherwise uses the time.
func (r Runner) VersionsIn(dir string, now time.Time) (*Versions, error) {
	v := &Versions{}
	err := r.walk(dir, func(path string) error {
		if match := versioned().FindStringSubmatch(filepath.Base(path)); match != nil {
			if version, _ := strconv.ParseUint(match[1], 10, 64); version >= v.last {
				v.last, v.width = version, len(match[1])
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if v.width == 0 || v.width == len(timestamp) {
		v.last = max(v.last, clockVersion(now.Add(-time.Second)))
	}
	return v, nil
}

func clockVersion(at time.Time) uint64 {
	version, _ := strconv.ParseUint(at.UTC().Format(timestamp), 10, 64)
	return version
}

// Next returns one more version.
func (v *Versions) Next() string {
	if at, err := time.Parse(timestamp, strconv.FormatUint(v.last, 10)); err == nil {
		v.last = clockVersion(at.Add(time.Second)) // some runners read a version as a time
	} else {
		v.last++
	}
	return fmt.Sprintf("%0*d", v.width, v.last)
}

// outgrown reports whether the last version has more digits than the folder's own.
func (v *Versions) outgrown() bool {
	return v.width > 0 && len(strconv.FormatUint(v.last, 10)) > v.width
}
