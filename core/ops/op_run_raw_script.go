package ops

import (
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// NoDown is the code for a reverse script that would have to undo a raw script with no down=.
const NoDown diag.Code = "raw-script-no-down"

// RunRawScript runs SQL that retrofit does not read.
type RunRawScript struct {
	In        schema.ID
	SQL, Down string
}

func (*RunRawScript) About() About {
	return About{"RunRawScript", CategoryRaw, "Runs SQL as it is written, in migrations only. It follows no rename, and replay sees no effect of it."}
}

func (*RunRawScript) Rolling() Rolling {
	return noRollingForm("what it does to either version is not known")
}

func (o *RunRawScript) Slots(s *Slots) {
	s.Home(&o.In)
	s.Text("sql", &o.SQL, "the SQL, such as a DO block").required()
	s.Text("down", &o.Down, "the SQL that takes it back")
}

func (o *RunRawScript) Run(tx *Tx) error {
	tx.write(func(w *Script) {
		sql := strings.TrimRight(o.SQL, "; \t\r\n")
		// A closing line comment would swallow the semicolon that follows.
		if strings.Contains(sql[strings.LastIndexByte(sql, '\n')+1:], "--") {
			sql += "\n"
		}
		w.step(nil, ddl.Text(sql))
		if o.Down == "" {
			w.noInverse = diag.Refuse(NoDown, "the raw script has no down=, so it cannot be reversed").
				WithHint("retrofit op revise OPID down='SQL that takes it back'")
		}
	})
	tx.inverse(&RunRawScript{o.In, o.Down, o.SQL})
	return nil
}
