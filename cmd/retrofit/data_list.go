package main

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/data"
)

func dataListVerb(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the data records, and whether each still fits the schema", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			records, err := d.Records()
			var rows [][]string
			for _, r := range records {
				c.out.record("dml", r.Summary())
				verdict := strings.TrimSuffix(r.Verdict+": "+strings.Join(r.Reasons, "; "), ": ")
				if r.Verdict == data.Refused {
					c.out.needsAttention()
				} else if r.Cause != "" {
					verdict += ": " + r.Cause
				}
				rows = append(rows, []string{r.Anchor.String(), r.Band.String(), r.Table, text.Count(r.Statements, "statement"), r.Place().String(), verdict})
			}
			c.out.table(rows)
			if err == nil && len(rows) == 0 {
				c.out.remark("there are no data records; retrofit data capture makes them")
			}
			return err
		},
	}
	c.allSchemasFlag(cmd)
	return cmd
}
