package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"
)

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	const page, marker = "../../docs/cli.md", "<!-- The rest is generated: go test ./cmd/retrofit -run Reference -update -->\n"
	have, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	written, _, _ := strings.Cut(string(have), marker)
	var want strings.Builder
	want.WriteString(written + marker)
	writeReference(&want, newCLI(io.Discard, io.Discard).root())
	if *update {
		err = os.WriteFile(page, []byte(want.String()), 0o666)
	} else if diff := udiff.Unified(page, "the commands", string(have), want.String()); diff != "" {
		err = fmt.Errorf("run go test ./cmd/retrofit -run Reference -update\n%s", diff)
	}
	if err != nil {
		t.Error(err)
	}
}

func writeReference(page *strings.Builder, cmd *cobra.Command) {
	if !cmd.HasSubCommands() || !cmd.HasParent() {
		about := cmd.Long
		if about == "" {
			about = cmd.Short + "."
		}
		fmt.Fprintf(page, "\n### %s\n\n%s\n\n```text\n%s\n", cmd.CommandPath(), about, strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		if flags := cmd.LocalFlags().FlagUsages(); flags != "" {
			page.WriteString("\n" + flags)
		}
		if cmd.Example != "" {
			page.WriteString("\nExamples:\n" + cmd.Example + "\n")
		}
		page.WriteString("```\n")
	}
	for _, verb := range cmd.Commands() {
		if !verb.Hidden {
			writeReference(page, verb)
		}
	}
}
