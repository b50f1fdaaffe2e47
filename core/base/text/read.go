// Package text handles text that people wrote: it reads it from files, and shows it safely.
package text

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/retrofit/core/base/diag"
)

// MaxSize is the most bytes that one file may hold.
const MaxSize = 1 << 30

// The refusals of Read.
const (
	NotFound   diag.Code = "file-not-found"
	Unreadable diag.Code = "file-unreadable"
	TooLarge   diag.Code = "file-too-large"
	NotText    diag.Code = "file-not-text"
)

// Read returns a file, or standard input for "-", as UTF-8 with no byte order mark.
// Line ends stay as they are: inside an SQL string or a function body, a CR is data.
func Read(path string) (string, error) {
	if path == "-" {
		return Decode("standard input", os.Stdin, 0)
	}
	return ReadAs(path, path)
}

// ReadAs is Read for a file that messages call by another name.
func ReadAs(name, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", unreadable(name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", unreadable(name, err)
	}
	return Decode(name, file, info.Size())
}

// Decode is Read for any stream. size is its length where that is known, and otherwise 0.
func Decode(name string, source io.Reader, size int64) (string, error) {
	var raw strings.Builder
	if size <= MaxSize {
		raw.Grow(int(size))
		if _, err := io.CopyBuffer(&raw, io.LimitReader(source, MaxSize+1), make([]byte, min(size+2048, 1<<16))); err != nil {
			return "", unreadable(name, err)
		}
	}
	if size > MaxSize || raw.Len() > MaxSize {
		return "", diag.Refuse(TooLarge, "%s is larger than the limit of %d GiB", name, MaxSize>>30).
			WithHint("split it, or leave the rows out with pg_dump --schema-only")
	}
	content, _, err := transform.String(unicode.BOMOverride(transform.Nop), raw.String())
	if err != nil {
		return "", unreadable(name, err)
	}
	if !utf8.ValidString(content) || strings.IndexByte(content, 0) >= 0 {
		return "", notText(name, content)
	}
	return content, nil
}

func unreadable(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return diag.Refuse(NotFound, "%s does not exist", name).WithHint("check the path")
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return diag.Refuse(Unreadable, "cannot read %s: %v", name, err).WithHint("name a file that you may read")
}

func notText(name, content string) error {
	switch {
	case strings.HasPrefix(content, "\x1f\x8b"):
		return diag.Refuse(NotText, "%s is compressed with gzip", name).WithHint("unpack it first with gunzip")
	case strings.HasPrefix(content, "PGDMP"), strings.HasPrefix(content, "toc.dat\x00"):
		return diag.Refuse(NotText, "%s is a pg_dump archive (custom or tar format), not SQL", name).
			WithHint("turn it into SQL with: pg_restore --file=dump.sql %s", name)
	case strings.Contains(content, "\x00"):
		return diag.Refuse(NotText, "%s holds NUL bytes: it is binary, UTF-32, or UTF-16 with no byte order mark", name).
			WithHint("save it as UTF-8")
	}
	place := diag.Place{File: name}
	for line := range strings.Lines(content) {
		place.Line++
		if !utf8.ValidString(line) {
			place.Text = strings.TrimSpace(line)
			break
		}
	}
	return diag.Refuse(NotText, "%s is not UTF-8", name).At(place).
		WithHint("convert it, as in iconv -f WINDOWS-1252 -t UTF-8, or dump it with pg_dump --encoding=UTF8")
}
