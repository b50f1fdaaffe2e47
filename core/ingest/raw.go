package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// withoutPassword returns the statement, less the password in its OPTIONS; nothing if that was all it set.
func (im *importer) withoutPassword() string {
	open := im.ts.Find(0, "options", "(") + 1
	if open == 0 {
		return im.Text
	}
	end := im.ts.Next(open)
	items := im.ts.Items(open+1, end-1)
	var kept []string
	for _, item := range items {
		if !strings.HasSuffix(im.ts.Get(item[1]-2).Name(), "password") {
			kept = append(kept, im.ts.Cut(item[0], item[1]))
		}
	}
	if len(kept) == len(items) {
		return im.Text
	}
	im.remark(secretLeft, im.verb())
	switch {
	case len(kept) > 0:
		return im.ts.Cut(0, open+1) + strings.Join(kept, ", ") + im.rest(end-1)
	case im.ts.Get(0).Is("create"):
		return im.ts.Cut(0, open-1)
	}
	return ""
}

// raw keeps the statement for migrations alone.
func (im *importer) raw() { im.rawScript(im.anyHome(), im.underPath(im.withoutPassword())) }

func (im *importer) rawScript(home schema.ID, sql string) {
	if sql != "" {
		im.do(&ops.RunRawScript{In: home, SQL: sql})
		im.remark(keptRaw, im.verb())
	}
}

// underPath makes SQL that is kept as written find what it found in the source.
func (im *importer) underPath(sql string) string {
	if sql == "" || len(im.path) == 0 || slices.Equal(im.path, []string{schema.Public}) {
		return sql
	}
	return "SET search_path TO " + literals(im.path) + ";\n" + sql + ";\nRESET search_path"
}
