package model

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
)

// Parsed is the model's query. Its offsets count from the end of the header.
func (m *Model) Parsed() *pgsql.ModelQuery { return m.query }

// QueryPlace is the line of an offset into the query.
func (m *Model) QueryPlace(offset int) diag.Place {
	return m.source.place(min(m.header.end+offset, len(m.source.text)))
}

// RewrittenFor is the mark that the last Rewrite left, if any.
func (m *Model) RewrittenFor() string { return m.keeps.mark }

// Rewrite changes the query's text but not its meaning, and adds keeps_fingerprint to the header so that
// nothing replays. The next edit to the query makes that entry void.
func (m *Model) Rewrite(splices []pgsql.Splice, mark string) (Edit, *pgsql.ModelQuery, error) {
	splices = m.inFile(splices)
	rewritten, err := parse(m.edited(splices).After, m.namesModel)
	if err != nil {
		return Edit{}, nil, err
	}
	entry := m.setKey(keepsKey, fmt.Sprintf("[%s, %s, %s]", rewritten.query.Shape, m.shape(), mark))
	return m.edited(append([]pgsql.Splice{entry}, splices...)), rewritten.query, nil
}

// inFile turns offsets into the query into offsets into the file.
func (m *Model) inFile(splices []pgsql.Splice) []pgsql.Splice {
	splices = slices.Clone(splices)
	for i := range splices {
		splices[i].Start += m.header.end
		splices[i].End += m.header.end
	}
	return splices
}
