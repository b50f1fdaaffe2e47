package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

// settingsScript is a raw script that put settings in force. at is its place among the ops added.
type settingsScript struct {
	at       int
	id       oplog.OpID
	settings data.Settings
}

// putInForce makes a migration run the next ops under some settings, since those affect how existing rows are cast.
// Data records carry their own, so none are left in force over those, or past the end of the import.
func (im *importer) putInForce(wanted data.Settings) {
	if im.trying || im.discardsOps {
		return
	}
	current := im.inForce()
	if slices.Equal(current, wanted) {
		return
	}
	const between = ";\n"
	_, err := im.author.Append(&ops.RunRawScript{
		In: im.defaultSchema(), SQL: strings.Join(wanted.After(current), between), Down: strings.Join(current.After(wanted), between),
	})
	im.check(err)
	added := im.author.Added()
	im.settingsScripts = append(im.settingsScripts, settingsScript{len(added) - 1, last(added).ID, wanted})
}

// opSettings returns the settings that an op runs under. Custom ones count only where it may evaluate expressions on rows.
func (im *importer) opSettings(op ops.Op) data.Settings {
	_, isScript := op.(*ops.RunRawScript)
	if len(im.custom) == 0 || im.SetAside == nil || runsNoExpression(op) || !isScript && im.Stmt.Tree.GetAlterTableStmt() == nil && im.Stmt.Tree.GetCreateTableAsStmt() == nil {
		return im.values
	}
	im.refuseStoredPassword(im.custom)
	return slices.Concat(im.values, im.custom)
}

// runsNoExpression reports whether an op is sure to call nothing that could read a custom setting.
func runsNoExpression(op ops.Op) bool {
	switch op := op.(type) {
	case *ops.AddColumn:
		return op.Def.Type.Element == 0 && op.Def.Generated.IsZero() && (op.Def.Default.IsZero() || isBareConstant(op.Def.Default.Text))
	case *ops.SetDefault, *ops.DropDefault, *ops.AddNotNull, *ops.DropNotNull, *ops.AddKey:
		return true
	}
	return false
}

// inForce returns the settings of the last such script that has not been taken back.
func (im *importer) inForce() data.Settings {
	for _, script := range slices.Backward(im.settingsScripts) {
		if added := im.author.Added(); script.at < len(added) && added[script.at].ID == script.id {
			return script.settings
		}
	}
	return nil
}

// settingText returns one argument of a SET as text.
func (im *importer) settingText(arg *syntax.Node) string {
	text := constant(arg)
	if arg.GetTypeCast() == nil {
		return text
	}
	// Only SET TIME ZONE takes an interval. With no colon, its unit may stand outside the constant.
	if !strings.Contains(text, ":") {
		im.unsupported("a time zone that is an interval without hours and minutes")
	}
	return "INTERVAL " + pgsql.Literal(text)
}
