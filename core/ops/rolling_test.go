package ops_test

import (
	"testing"

	"example.com/retrofit/core/ops"
)

func TestEveryOperatorStatesItsPartInARollingDeploy(t *testing.T) {
	for _, op := range ops.All() {
		stated, ok := op.(ops.RollingOp)
		if !ok {
			t.Errorf("%s needs a Rolling method, in its own file", op.About().Kind)
			continue
		}
		if rolling := stated.Rolling(); rolling.Note == "" && (rolling.Both || rolling.Stage == ops.NoStage) {
			t.Errorf("%s must say what it does in each phase, or why it has no rolling form", op.About().Kind)
		}
	}
}
