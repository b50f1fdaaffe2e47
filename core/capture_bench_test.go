package core

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/retrofit/core/data"
)

// BenchmarkSeed captures a seed file, renames one of its columns, and emits it.
func BenchmarkSeed(b *testing.B) {
	shapes := []struct{ name, head, row, foot string }{
		{"copy", "COPY people (id, name, bio) FROM stdin;\n", "%d\tperson %[1]d\tlikes long walks, short queries and the smell of a new index\n", "\\.\n"},
		{"inserts", "", "INSERT INTO people (id, name, bio) VALUES (%d, 'person %[1]d', 'likes long walks and short queries');\n", ""},
		{"one-insert", "INSERT INTO people (id, name, bio) VALUES\n", "(%d, 'person %[1]d', 'likes long walks, short queries and the smell of a new index'),\n", "(0, '', '');\n"},
	}
	for _, shape := range shapes {
		for _, megabytes := range []int{10, 100} {
			b.Run(fmt.Sprintf("%s/%dMB", shape.name, megabytes), func(b *testing.B) {
				var seed strings.Builder
				seed.WriteString(shape.head)
				for id := 1; seed.Len() < megabytes*1e6; id++ {
					fmt.Fprintf(&seed, shape.row, id)
				}
				seed.WriteString(shape.foot)
				ok, source := drafted(b), filepath.Join(b.TempDir(), "seed.sql")
				if err := os.WriteFile(source, []byte(seed.String()), 0o666); err != nil {
					b.Fatal(err)
				}
				base := writtenProject(b, "CreateTable name=people", "AddColumn in=people name=id type=int", "AddColumn in=people name=name type=text", "AddColumn in=people name=bio type=text")
				b.SetBytes(int64(seed.Len()))
				b.ReportAllocs()
				for b.Loop() {
					d := ok(base.CaptureData(b.Context(), CaptureOptions{Source: source, Options: data.Options{Label: "big"}}))
					script, err := ok(withOps(d, "RenameColumn on=people.name name=full_name")).Snapshot(SnapshotOptions{Data: data.EmitOptions{Labels: []string{"big"}}})
					if err != nil || script.Records[0].Verdict != data.VerdictRepaired {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
