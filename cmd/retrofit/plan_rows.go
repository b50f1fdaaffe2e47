package main

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/emit"
)

// rowChecking is --check-rows and its timeout.
type rowChecking struct {
	wanted  bool
	timeout time.Duration
}

func (r *rowChecking) declare(cmd *cobra.Command, help string) {
	cmd.Flags().BoolVar(&r.wanted, "check-rows", false, help)
	cmd.Flags().DurationVar(&r.timeout, "check-timeout", core.DefaultCheckTimeout, "how long --check-rows may read one table, as a `duration` such as 10m")
}

func (r *rowChecking) validate(cmd *cobra.Command) error {
	switch {
	case cmd.Flags().Changed("check-timeout") && !r.wanted:
		return usage(cmd, "--check-timeout goes with --check-rows")
	case r.timeout <= 0 || r.timeout > 24*time.Hour:
		return usage(cmd, "--check-timeout must be above 0, and at most 24h")
	}
	return nil
}

// printRowFindings sums up what the target's rows say of a checked script.
func (c *cli) printRowFindings(script *emit.Script) {
	findings := script.RowFindings()
	fails := slices.ContainsFunc(findings, emit.RowFinding.Breaks)
	unknown := slices.ContainsFunc(findings, emit.RowFinding.MayBreak)
	verdict, summary := "pass", "no step would fail on the rows as they are now"
	if fails {
		verdict, summary = "fail", "the script would fail"
		c.out.needsAttention()
	} else if unknown {
		verdict, summary = "unknown", "no step is known to fail, but some could not be checked"
	}
	c.out.set("rows", verdict)
	c.out.line("rows: %s", summary)
	for _, finding := range findings {
		if finding.Severity() != emit.Note {
			c.out.line("  %-2s %s", finding.Severity().Mark(), finding)
		}
	}
}
