package views

import (
	"slices"
	"strings"

	"example.com/retrofit/core"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

var severityStyles = map[emit.Severity]paint.Style{emit.Note: paint.Faint, emit.Caution: paint.Yellow, emit.Loss: paint.Red}

func mark(severity emit.Severity) paint.Line {
	return (severityStyles[severity] | paint.Bold).Of(severity.Mark())
}

// title colours an op's kind by what it does.
func title(words string) paint.Line {
	kind, subject, _ := strings.Cut(words, " ")
	style := paint.Cyan
	switch {
	case strings.HasPrefix(kind, "Create"), strings.HasPrefix(kind, "Add"):
		style = paint.Green
	case strings.HasPrefix(kind, "Drop"):
		style = paint.Red
	}
	return paint.Spaced(" ", style.Of(kind), paint.Plain.Of(subject))
}

func addHazard(page *widget.Page, hazard emit.Hazard) {
	message := hazard.Message
	if verb, told := map[emit.HazardKind]string{emit.Loses: "loses ", emit.Imposes: "checks the rows: ", emit.Breaks: "breaks ", emit.Weakens: "weakens: ", emit.Unknown: "cannot tell "}[hazard.Kind]; told {
		message = verb + message
	}
	page.Item(mark(hazard.Severity).Pad(3), severityStyles[hazard.Severity].Of(message))
}

// effectsShown keeps the answer short for a draft of thousands of ops.
const effectsShown = 8

// addEffect summarizes what some steps do to the rows, and to the clients that use them.
func addEffect(page *widget.Page, steps []emit.Step) {
	addLosses(page, steps)
	cautions := slices.DeleteFunc(hazardsOf(steps, emit.Caution), isUnknown)
	for _, hazard := range cautions[:min(len(cautions), effectsShown)] {
		addHazard(page, hazard)
	}
	if more := len(cautions) - effectsShown; more > 0 {
		page.Item(paint.Space(3), paint.Faint.F("and %d more", more))
	}
}

func isUnknown(hazard emit.Hazard) bool { return hazard.Kind == emit.Unknown }

// addLosses lists what is lost, and what may be lost by steps whose effect is unknown.
func addLosses(page *widget.Page, steps []emit.Step) {
	losses := hazardsOf(steps, emit.Loss)
	for _, hazard := range hazardsOf(steps, emit.Caution) {
		if isUnknown(hazard) {
			losses = append(losses, hazard)
		}
	}
	if len(losses) == 0 {
		page.Item(paint.Green.Of("✓").Pad(3), paint.Green.Of("keeps every row"))
	}
	page.EachPage(len(losses), func(i int, piece *widget.Page) { addHazard(piece, losses[i]) })
}

// hazardsOf lists the hazards of one severity, each once.
func hazardsOf(steps []emit.Step, severity emit.Severity) (found []emit.Hazard) {
	seen := map[emit.Hazard]bool{}
	for i := range steps {
		for _, hazard := range steps[i].Hazards {
			if hazard.Severity == severity && !seen[hazard] {
				seen[hazard], found = true, append(found, hazard)
			}
		}
	}
	return found
}

// addSteps adds one piece for each step: its op's title, its hazards and its SQL. size, if set, describes a step's table.
func addSteps(page *widget.Page, steps []emit.Step, size func(emit.Step) string) {
	page.EachPage(len(steps), func(i int, piece *widget.Page) {
		step := steps[i]
		if i == 0 || step.Title != steps[i-1].Title {
			if i > 0 {
				piece.Add()
			}
			var note paint.Line
			// An online op begins with a step that only takes its locks.
			if size != nil && step.TableID == 0 && i+1 < len(steps) && steps[i+1].Title == step.Title {
				note = paint.Faint.Of(size(steps[i+1]))
			} else if size != nil {
				note = paint.Faint.Of(size(step))
			}
			piece.Add(paint.Spaced("  ", title(step.Title).With(paint.Bold), note))
		}
		if step.Phase != "" && (i == 0 || step.Phase != steps[i-1].Phase) {
			piece.Item(paint.Space(1), paint.Cyan.F("phase: %s", step.Phase))
		}
		for _, hazard := range step.Hazards {
			addHazard(piece, hazard)
		}
		if step.Rows != nil {
			for _, finding := range step.Rows.Findings {
				addFinding(piece, finding)
			}
		}
		if step.Purpose != "" {
			piece.Item(paint.Space(3), paint.Faint.Of("· "+step.Purpose))
		} else {
			addStepSQL(piece, step.SQL)
		}
	})
}

// stepBytes is how much of one step is shown. A piece is laid out whole for each frame, and a data record can be huge.
const stepBytes = 8 << 10

func addStepSQL(piece *widget.Page, sql string) {
	if len(sql) <= stepBytes {
		piece.SQL(sql)
		return
	}
	piece.SQL(strings.ToValidUTF8(sql[:stepBytes], ""))
	piece.Add(paint.Faint.F("… and %d KiB more; copying takes it all", (len(sql)-stepBytes)>>10+1))
}

func stepsSQL(steps []emit.Step) string {
	var sql strings.Builder
	for _, step := range steps {
		sql.WriteString(step.SQL + "\n")
	}
	return sql.String()
}

// stepsInBrief is stepsSQL with a comment in the place of each long block that only does housekeeping.
func stepsInBrief(steps []emit.Step) string {
	brief := slices.Clone(steps)
	for i, step := range brief {
		if step.Purpose != "" {
			brief[i].SQL = "-- (" + step.Purpose + ")"
		}
	}
	return stepsSQL(brief)
}

// addDiff adds lines that each begin with +, -, @ or a space.
func addDiff(page *widget.Page, diff string) {
	lines := strings.Split(strings.TrimRight(diff, "\n"), "\n")
	page.Each(len(lines), func(i, width int) []paint.Line {
		line := strings.TrimSuffix(lines[i], "\r") + " "
		style, changed := map[byte]paint.Style{'+': paint.Green, '-': paint.Red}[line[0]]
		if !changed {
			style = paint.Faint
		}
		if line[0] != '@' {
			line = line[:1] + " " + line[1:]
		}
		if !changed {
			return []paint.Line{style.Lines(line)[0].Clip(width)}
		}
		return style.Lines(line)[0].Wrap(width, 6)
	})
}

// addShapes shows what an op changes in each table.
func addShapes(page *widget.Page, x *core.Explanation) {
	for _, shape := range x.Shapes {
		if diff := shape.Diff(); diff != "" {
			page.Heading(shape.Name)
			addDiff(page, diff)
		}
	}
	if more := x.Changed - len(x.Shapes); more > 0 {
		page.Add(paint.Faint.F("and %d more", more))
	}
}

// addMigration shows a script's effect on the rows and then its steps, or why there is none.
func addMigration(page *widget.Page, script *emit.Script, err error) {
	if err != nil {
		addRefusal(page, err)
		return
	}
	addEffect(page, script.Steps)
	page.Gap()
	addSteps(page, script.Steps, nil)
	page.Copy = script.Text
}
