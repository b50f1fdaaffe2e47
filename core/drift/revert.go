package drift

import (
	"cmp"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// AppendInverse appends an op's inverse. An op that a log can hold goes in as it is, since it may move rows. Any other
// brings dropped ids back, so it runs on a scratch catalog, and the log converges on that under new ids.
func AppendInverse(author *history.Author, inverse []ops.Op) error {
	dryRun := ops.NewTx(author.Catalog.Clone(), author.Engine)
	inLog := map[schema.ID]schema.ID{}
	for _, op := range inverse {
		if _, err := dryRun.Replay(op); err != nil {
			return err
		}
		if _, unknown := ops.New(op.About().Kind); unknown == nil {
			if _, err := author.Append(ops.Rebind(op, func(id schema.ID) schema.ID { return cmp.Or(inLog[id], id) })); err != nil {
				return err
			}
			continue
		}
		m := newComparison(author.Catalog, dryRun.Catalog, Options{ByID: true})
		m.match(nil)
		if err := converge(author, m, m.survey()); err != nil {
			return err
		}
		inLog = m.source.partner
	}
	return nil
}
