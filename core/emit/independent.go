package emit

import (
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
)

// joinBlocks makes a DO block of the steps that must commit together, since that is atomic without a transaction around it.
func (s *Script) joinBlocks() {
	joined := s.Steps[:0]
	for steps := s.Steps; len(steps) > 0; {
		end := 1
		for steps[end-1].withNext {
			end++
		}
		if end == 1 {
			joined = append(joined, steps[0])
		} else {
			joined = append(joined, oneBlock(steps[:end]))
		}
		steps = steps[end:]
	}
	s.Steps = joined
}

func oneBlock(steps []Step) Step {
	block := Step{Op: steps[0].Op, Title: steps[0].Title, Phase: steps[0].Phase, action: steps[0].action}
	var body page
	for i, step := range steps {
		if i > 0 && step.Title != steps[i-1].Title {
			body.WriteString("\n")
			body.comment(step.Op.String() + " " + step.Title)
		} else {
			body.WriteString("\n")
		}
		if step.Purpose != "" {
			body.comment(step.Purpose)
		}
		body.WriteString(inBlock(step))
		if step.Lock > block.Lock {
			block.Table, block.TableID, block.Lock = step.Table, step.TableID, step.Lock
		}
		block.Scans, block.Rewrites = block.Scans || step.Scans, block.Rewrites || step.Rewrites
		block.touchesRows, block.moves = block.touchesRows || step.touchesRows, block.moves || step.moves
		block.Hazards = append(block.Hazards, step.Hazards...)
	}
	block.CommitAfter = steps[len(steps)-1].CommitAfter
	block.SQL = string(ddl.Block(ddl.Text(strings.TrimSuffix(body.String(), ";")))) + ";"
	return block
}

// inBlock returns a step's SQL in a form that PL/pgSQL accepts. PL/pgSQL rejects a query whose result is unused, and before PostgreSQL 15
// it ends a BEGIN ATOMIC body at the first semicolon.
func inBlock(step Step) string {
	sql := step.SQL
	if step.withoutCopy != nil {
		sql = step.withoutCopy()
	}
	if step.action.opaque || strings.Contains(strings.ToLower(sql), "atomic") {
		return "EXECUTE " + syntax.Dollar(sql+"\n") + ";"
	}
	return sql
}
