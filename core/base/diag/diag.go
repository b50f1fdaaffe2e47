// Package diag holds the two kinds of message that retrofit prints besides results: refusals, which stop a command,
// and advisories, which do not.
package diag

import (
	"errors"
	"fmt"
	"strconv"
)

// Code names a kind of refusal or advisory. Scripts match on it, so it never changes.
type Code string

// Unexpected is the code of an error that no package turned into a refusal.
const Unexpected Code = "unexpected-error"

// Place is the spot in a user's file that a message is about. Any part may be unknown.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text,omitempty"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Refusal is an error that a user can act on. Nothing has been written when one is returned.
type Refusal struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Place
	Hint string `json:"hint"`
}

// Refuse starts a refusal; At and WithHint complete it.
func Refuse(code Code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (r *Refusal) Error() string { return string(r.Code) + ": " + r.Message }

// At returns a copy placed at p. A place set earlier is nearer to the fault, so it stays.
func (r *Refusal) At(p Place) *Refusal {
	placed := *r
	if placed.Place == (Place{}) {
		placed.Place = p
	}
	return &placed
}

// WithHint returns a copy that names the user's next step.
func (r *Refusal) WithHint(format string, args ...any) *Refusal {
	hinted := *r
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

// From finds the refusal in err, or makes one of it.
func From(err error) *Refusal {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	return &Refusal{Code: Unexpected, Message: err.Error()}
}

// Is reports whether err is a refusal with the given code.
func Is(err error, code Code) bool { return err != nil && From(err).Code == code }

// Level says how much an advisory matters.
type Level string

// The levels, as they are printed.
const (
	LevelNote    Level = "note"
	LevelWarning Level = "warning"
)

// Advisory is a remark that goes with a result.
type Advisory struct {
	Level   Level  `json:"level"`
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Place
	Hint string `json:"hint,omitempty"`
}

// Note makes an advisory that needs no action.
func Note(code Code, format string, args ...any) Advisory {
	return Advisory{Level: LevelNote, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Warn makes an advisory that the user should read before going on.
func Warn(code Code, format string, args ...any) Advisory {
	return Advisory{Level: LevelWarning, Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns a copy that names the user's next step.
func (a Advisory) WithHint(format string, args ...any) Advisory {
	a.Hint = fmt.Sprintf(format, args...)
	return a
}
