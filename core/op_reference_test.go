package core_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"example.com/retrofit/core"
	"example.com/retrofit/core/ops"
)

var writeReference = flag.Bool("write-reference", false, "rewrite docs/operators.md from the catalog")

const referenceHead = `# Operators

Every kind of op, with the slots that ` + "`retrofit op add KIND slot=value…`" + ` takes. Required slots are in bold.
` + "`retrofit op info KIND`" + ` prints one entry.

This page is generated from the catalog in ` + "`core/ops`: `go test ./core -run TestOperatorReference -write-reference`" + `.
`

func TestOperatorReferenceIsCurrent(t *testing.T) {
	const path = "../docs/operators.md"
	want := operatorReference()
	if *writeReference {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, _ := os.ReadFile(path); string(have) != want {
		t.Fatalf("run go test ./core -run TestOperatorReference -write-reference:\n%s", udiff.Unified(path, "the catalog", string(have), want))
	}
}

func operatorReference() string {
	var categories []ops.Category
	members := map[ops.Category][]core.Operator{}
	for _, o := range core.Operators() {
		if members[o.Category] == nil {
			categories = append(categories, o.Category)
		}
		members[o.Category] = append(members[o.Category], o)
	}
	var index, entries strings.Builder
	for _, category := range categories {
		var links []string
		fmt.Fprintf(&entries, "\n## %s\n", category)
		for _, o := range members[category] {
			links = append(links, fmt.Sprintf("[%s](#%s)", o.Kind, strings.ToLower(o.Kind)))
			fmt.Fprintf(&entries, "\n### %s\n\n%s\n\n%s\n%s", o.Kind, o.Summary, o.Rolling(), slotTable(o.Slots))
		}
		fmt.Fprintf(&index, "| %s | %s |\n", category, strings.Join(links, ", "))
	}
	return referenceHead + "\n| category | operators |\n| --- | --- |\n" + index.String() + entries.String()
}

func slotTable(slots []core.OperatorSlot) string {
	if len(slots) == 0 {
		return ""
	}
	table := "\n| slot | takes | meaning |\n| --- | --- | --- |\n"
	for _, slot := range slots {
		name, takes := "`"+slot.Name+"`", slot.Form
		if slot.Required {
			name = "**" + name + "**"
		}
		if len(slot.Choices) > 0 {
			takes = "`" + strings.Join(slot.Choices, "`, `") + "`"
		}
		table += fmt.Sprintf("| %s | %s | %s |\n", name, takes, strings.ReplaceAll(slot.Help, "|", `\|`))
	}
	return table
}
