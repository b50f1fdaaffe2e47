package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/retrofit/core"
)

func TestConsentsAreDocumented(t *testing.T) {
	const page = "../../docs/merges.md"
	table := "| Spelling | Verbs | Class | Clears | Says |\n| --- | --- | --- | --- | --- |\n"
	for _, c := range core.Consents {
		table += fmt.Sprintf("| %s | %s | %s | %s | %s |\n", codeList(strings.Fields(c.Spelling)), codeList(c.Verbs), c.Class, codeList(c.Clears), c.Fact)
	}
	doc, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	want := regexp.MustCompile(`\| Spelling \|.*\n(\|.*\n)*`).ReplaceAllLiteralString(string(doc), table)
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if want != string(doc) || !strings.Contains(want, table) {
		t.Errorf("%s should hold this table; -update writes it:\n%s", page, table)
	}
}

func codeList[S ~string](items []S) string {
	if len(items) == 0 {
		return "none"
	}
	var quoted []string
	for _, item := range items {
		quoted = append(quoted, "`"+string(item)+"`")
	}
	return strings.Join(quoted, ", ")
}

func TestConsentsAreTheFlags(t *testing.T) {
	root := newCLI(io.Discard, io.Discard).root()
	for _, c := range core.Consents {
		for _, verb := range c.Verbs {
			cmd, flags, err := root.Find(strings.Fields(verb + " " + c.Spelling))
			if err != nil || cmd == root {
				t.Fatalf("no verb %s: %v", verb, err)
			}
			for _, flag := range flags {
				if cmd.Flags().Lookup(strings.TrimPrefix(flag, "--")) == nil {
					t.Errorf("%s has no %s", verb, flag)
				}
			}
		}
	}
	for pending := root.Commands(); len(pending) > 0; pending = append(slices.Clip(pending[1:]), pending[0].Commands()...) {
		checkListed(t, pending[0])
	}
}

func checkListed(t *testing.T, cmd *cobra.Command) {
	verb := strings.TrimPrefix(cmd.CommandPath(), "retrofit ")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		listed := slices.ContainsFunc(core.Consents, func(c core.Consent) bool { return c.Spelling == "--"+flag.Name && slices.Contains(c.Verbs, verb) })
		if !listed && (strings.HasPrefix(flag.Name, "allow-") || strings.HasPrefix(flag.Name, "accept-")) {
			t.Errorf("%s --%s is not in core.Consents", verb, flag.Name)
		}
	})
}
