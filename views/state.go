package views

import (
	"context"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/views/paint"
)

// Outlined returns the state with the outline of its draft, which takes a replay.
func (s State) Outlined(earlier State) State {
	if s.Draft != earlier.Draft {
		s.Outline = s.Draft.Outline()
	}
	return s
}

// Reloaded returns the state as it would be on the files that are on disk now.
func (s State) Reloaded(ctx context.Context) (State, error) {
	next := s
	var err error
	next.Draft, err = s.Draft.Reload(ctx)
	if err != nil {
		return s, err
	}
	next.DriftSession, err = s.DriftSession.reloaded(ctx, s.Draft, next.Draft)
	if err != nil {
		return s, err
	}
	return next.Outlined(s), nil
}

// Written returns the state once its draft is on disk.
func (s State) Written(d *core.Draft) State {
	return State{Draft: d, DriftSession: s.DriftSession.afterWrite()}.Outlined(s)
}

// Decided is the status line after a decision.
func Decided(before, after State) paint.Line {
	line := paint.Join(paint.Green.Of("✓ "), paint.Plain.Of(after.Label))
	var warnings []diag.Advisory
	for _, advisory := range newAdvisories(before.Draft, after.Draft) {
		if advisory.Level == diag.LevelWarning {
			warnings = append(warnings, advisory)
		}
	}
	switch {
	case len(warnings) == 1:
		return paint.Join(line, paint.Yellow.Of("  ! "+text.Redact(warnings[0].Message)))
	case len(warnings) > 1:
		return paint.Join(line, paint.Yellow.F("  ! %d warnings, which the review lists", len(warnings)))
	}
	return line
}

func newAdvisories(before, after *core.Draft) []diag.Advisory {
	return after.Advisories()[min(len(before.Advisories()), len(after.Advisories())):]
}
