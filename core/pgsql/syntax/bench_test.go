package syntax

import (
	"fmt"
	"strings"
	"testing"
)

func BenchmarkParseScript(b *testing.B) {
	var script strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&script, `CREATE TABLE t%d (id bigint NOT NULL, parent_id bigint, name varchar(100) NOT NULL, email text, status text DEFAULT 'new' NOT NULL,
  amount numeric(12,2) DEFAULT 0, quantity integer, active boolean DEFAULT true, data jsonb, created timestamptz DEFAULT now() NOT NULL,
  PRIMARY KEY (id), CHECK (quantity >= 0), FOREIGN KEY (parent_id) REFERENCES t0 (id));
CREATE INDEX t%[1]d_name ON t%[1]d (name);
CREATE INDEX t%[1]d_created ON t%[1]d (status, created DESC);
`, i)
	}
	b.SetBytes(int64(script.Len()))
	for b.Loop() {
		stmts, err := Split(script.String())
		if err != nil {
			b.Fatal(err)
		}
		for _, err := range ParseEach(stmts) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
