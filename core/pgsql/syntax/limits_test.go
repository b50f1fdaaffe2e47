package syntax

import (
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
)

func TestAChainInAnySyntaxIsRefusedBeforeTheParserSeesIt(t *testing.T) {
	for _, link := range []string{
		" LIKE ANY('{}')", " ILIKE ALL('{}')", " BETWEEN 1 AND 2 IS NULL", "+t.or", "+t./**/when", "+t.end", "+f((SELECT 1 end), 2)", "+f((SELECT 1 case), 2)",
	} {
		if f := checkLimits("SELECT 1" + strings.Repeat(link, 2*MaxNesting)); f == nil || !diag.Is(f.Refusal, TooLarge) {
			t.Errorf("%s: got %v", link, f)
		}
	}
	if checkLimits("SELECT "+strings.Repeat("/*", 2*MaxNesting)+strings.Repeat("*/", 2*MaxNesting)) == nil {
		t.Error("nested comments pass")
	}
	if f := checkLimits("SELECT true" + strings.Repeat(" AND a BETWEEN 1 AND 2 OR CASE WHEN b LIKE 'c' THEN t.end END", 2*MaxNesting)); f != nil {
		t.Errorf("a flat list: %v", f)
	}
}
