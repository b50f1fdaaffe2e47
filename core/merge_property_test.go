package core

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/project/git/gittest"
)

var (
	merges     = flag.Int("merges", 3, "how many random merges to reconcile")
	firstMerge = flag.Int("first-merge", 0, "the seed of the first of them")
)

const mergedLog = "public.oplog"

// merging is one seeded repository whose branches make random changes.
type merging struct {
	*testing.T
	*rand.Rand
	repo *gittest.Repo
	// seen counts how the runs ended, to show that the cases are varied.
	seen map[string]int
}

func TestRandomMerges(t *testing.T) {
	seen := map[string]int{}
	for seed := *firstMerge; seed < *firstMerge+*merges; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := merging{t, rand.New(rand.NewPCG(uint64(seed), 4)), gittest.New(t), seen}
			merged := m.mergeBranches()
			defer func() {
				if t.Failed() {
					t.Logf("the merge left:\n%s", merged)
				}
			}()
			for _, strictness := range []reconcile.Strictness{reconcile.ReplaysWhole, reconcile.AcceptDirty} {
				m.reconcileOnce(merged, strictness)
				m.save(merged)
			}
			m.tamper(m.followResolutions())
		})
	}
	t.Log(seen)
}

func (m merging) must(d *Draft, err error) *Draft {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
	return d
}

func (m merging) open() *Draft {
	return m.must(Open(m.Context(), Options{Dir: m.repo.Dir, File: mergedLog}))
}

func (m merging) log(d *Draft) *oplog.Log {
	logs, err := d.tailLogs()
	m.must(d, err)
	return logs.Log()
}

func (m merging) save(content string) {
	m.must(nil, os.WriteFile(m.repo.Path(mergedLog), []byte(content), 0o644))
}

func (m merging) saved() string {
	content, err := os.ReadFile(m.repo.Path(mergedLog))
	m.must(nil, err)
	return string(content)
}

func (m merging) problems(d *Draft) []*diag.Refusal {
	validations, err := d.Validate(false)
	m.must(d, err)
	return validations[0].Problems
}

func pick[T any](m merging, from ...T) T { return from[m.IntN(len(from))] }

// randomOp draws from few names, so that branches collide often.
func (m merging) randomOp() []string {
	table, column := func() string { return pick(m, "a", "b", "c") }, func() string { return pick(m, "w", "x", "y", "z") }
	t, c := table(), column()
	return strings.Fields(pick(m,
		"CreateTable name="+t, "RenameTable on="+t+" name="+table(), "DropTable on="+t,
		"AddColumn in="+t+" name="+c+" type=integer", "AddColumn in="+t+" name="+c+" type=serial", "AddColumn in="+t+" name="+c+" type=bigint",
		"RenameColumn on="+t+"."+c+" name="+column(), "DropColumn on="+t+"."+c, "CastColumn on="+t+"."+c+" type=numeric",
		"SetDefault on="+t+"."+c+" expr="+pick(m, "1", "2"), "AddNotNull on="+t+"."+c,
		"AddCheck in="+t+" expr="+c+">0", "AddPrimaryKey in="+t+" columns="+c, "CreateIndex in="+t+" columns="+c,
		"AddForeignKey in="+t+" columns="+c+" references="+table(),
		"CreateView name=v query=select/**/"+c+"/**/from/**/"+t, "DropView on=v",
	))
}

func (m merging) add(d *Draft, words []string) (*Draft, error) {
	args, err := ops.ParseArgs(words[1:])
	m.must(d, err)
	return d.AddOp(words[0], args)
}

// work makes some changes that the engine accepts, mostly new ops, and commits them.
func (m merging) work(changes int) {
	d := m.open()
	for changes > 0 {
		lines := m.log(d).Lines()
		recent := lines[max(len(lines)-1-m.IntN(3), 0)].ID.String()
		var next *Draft
		var err error
		switch m.IntN(80) {
		case 0, 1:
			next, err = d.Seal(pick(m, "", "", recent))
		case 2:
			next, err = d.RemoveOps([]string{recent}, false)
		case 3, 4:
			next, err = d.ReviseOp(recent, []ops.Arg{{Slot: "name", Text: fmt.Sprint("r", m.IntN(99))}}, false)
		default:
			next, err = m.add(d, m.randomOp())
		}
		if err == nil && m.log(next).Len() > 0 {
			d, changes = next, changes-1
		}
	}
	m.repo.Commit(mergedLog, m.log(d).String())
}

// catchUp merges part of another branch and reconciles, where that is clean, so that ops reach main by two routes.
func (m merging) catchUp(commit string) {
	before := strings.TrimSpace(m.repo.Git("rev-parse", "HEAD"))
	m.repo.Git("merge", "-q", commit)
	d, _, err := m.open().Reconcile(reconcile.Request{All: true, Strictness: reconcile.ReplaysWhole, Bias: pick(m, reconcile.Keep, reconcile.Swap)})
	if err != nil || d.LeftDirty() {
		m.repo.Git("reset", "-q", "--hard", before)
		return
	}
	m.repo.Commit(mergedLog, m.log(d).String())
}

func (m merging) mergeBranches() string {
	m.save(oplog.New(17).String())
	d := m.open()
	for _, op := range []string{"CreateSchema public", "CreateTable a", "AddColumn in=a name=w type=integer", "AddColumn in=a name=x type=integer"} {
		d = m.must(m.add(d, strings.Fields(op)))
	}
	m.save(m.log(d).String())
	m.work(1 + m.IntN(6))
	starts, count := []string{strings.TrimSpace(m.repo.Git("rev-parse", "HEAD"))}, 2+m.IntN(3)
	for i := range count {
		m.repo.Git("checkout", "-q", "-b", fmt.Sprint("b", i), pick(m, starts[0], starts[0], pick(m, starts...)))
		m.work(1 + m.IntN(3))
		starts = append(starts, strings.TrimSpace(m.repo.Git("rev-parse", "HEAD")))
		if i > 0 && m.IntN(4) == 0 {
			m.catchUp(pick(m, starts[1:]...))
		}
		m.work(1 + m.IntN(2))
	}
	m.repo.Git("checkout", "-q", "-B", "main", "b0")
	for i := 1; i < count; i++ {
		if i == count-1 && m.IntN(4) == 0 {
			m.repo.Commit(".gitattributes", "") // as a hosted merge, which ignores the rule
			m.repo.Git("config", "merge.conflictStyle", pick(m, "merge", "diff3"))
			_, _ = m.repo.Try("merge", "-q", fmt.Sprint("b", i)) // the conflict is the point
		} else {
			m.repo.Git("merge", "-q", fmt.Sprint("b", i))
		}
	}
	lines := m.log(m.open()).Lines()
	if m.IntN(8) == 0 {
		m.save(strings.Replace(m.saved(), pick(m, lines[len(lines)/2:]...).String()+"\n", "", 1)) // as one who resolves a conflict by hand
	}
	return m.saved()
}

// reconcileOnce requires a log that keeps every opid and validates, or is dirty only by consent; or else untouched bytes.
func (m merging) reconcileOnce(merged string, strictness reconcile.Strictness) {
	d := m.open()
	before := m.log(d)
	request := reconcile.Request{All: true, Strictness: strictness, Bias: pick(m, reconcile.NoBias, reconcile.Keep, reconcile.Swap), Rechain: len(before.Orphans()) > 0}
	consents := m.IntN(2) == 0
	for _, at := range before.Seals() {
		if consents {
			request.AllowSealedRewrite = append(request.AllowSealedRewrite, before.Lines()[at].ID.String())
		}
	}
	next, _, err := d.Reconcile(request)
	if err != nil {
		m.seen[string(diag.From(err).Code)]++
		if diag.Is(err, diag.Unexpected) || diag.From(err).Hint == "" || m.saved() != merged {
			m.Errorf("%s: a bad refusal: %v", request, err)
		}
		return
	}
	m.seen["written "+string(strictness)]++
	m.must(next.Write(m.Context()))
	after := m.log(m.open())
	for _, line := range before.Lines() {
		if _, kept := after.Index(line.ID); !kept && (!line.IsSeal() || !consents) {
			m.Errorf("%s lost %s", request, line)
		}
	}
	problems := m.problems(m.open())
	if strictness == reconcile.AcceptDirty || m.saved() == merged {
		if len(problems) > 0 != next.LeftDirty() {
			m.Errorf("%s left %d problems, and does not say so", request, len(problems))
		}
		problems = slices.DeleteFunc(problems, func(p *diag.Refusal) bool { return strings.HasPrefix(string(p.Code), "rule-") })
	}
	if len(problems) > 0 {
		m.Errorf("%s wrote a log with %v:\n%s", request, problems[0], after)
	}
}

// followResolutions takes the resolutions that the engine offers, at random, and requires them to end in a valid log.
func (m merging) followResolutions() *Draft {
	d := m.open()
	for step := 0; ; step++ {
		merge, err := d.Merge(reconcile.Request{})
		m.must(d, err)
		if len(merge.Problems) == 0 {
			break
		}
		problem := pick(m, merge.Problems...)
		ways := slices.DeleteFunc(problem.Resolutions, func(w Resolution) bool { return w.Asks == AsksArgs })
		if len(ways) == 0 || step > 200 {
			m.Fatalf("no way out of %s after %s:\n%s", problem.Detail, d.Command(), m.log(d))
		}
		way := pick(m, ways...)
		m.seen["problem "+string(problem.Code)]++
		next, err := way.Take(d, []ops.Arg{{Slot: "name", Text: fmt.Sprint("n", step)}})
		if err == nil {
			d = next
		} else if way.Asks == AsksNothing {
			m.Fatalf("%q, offered for %s, is refused: %v\n%s", way.Label, problem.Detail, err, m.log(d))
		}
	}
	m.must(d.Write(m.Context()))
	if problems := m.problems(m.open()); len(problems) > 0 {
		m.Fatalf("%s left %v", d.Command(), problems[0])
	}
	return m.open()
}

// tamper seals the log, and requires that changing, moving or deleting a sealed op fails validate.
func (m merging) tamper(d *Draft) {
	if sealed, err := d.Seal(""); !diag.Is(err, oplog.CodeNothingToSeal) {
		d = m.must(sealed, err)
	}
	log := m.log(d)
	at := m.IntN(log.Len() - 1)
	line, next := log.Lines()[at], log.Lines()[at+1]
	changed := line
	changed.Payload = strings.Replace(line.Payload, "=", "=0", 1)
	for _, tampered := range []string{
		log.Replace(at, changed).String(), log.Remove(at).String(), log.Splice(at, at+2, next, line).String(),
		strings.Replace(log.String(), line.String()+"\n", "", 1),
		strings.Replace(log.String(), line.String()+"\n"+next.String(), next.String()+"\n"+line.String(), 1),
	} {
		m.save(tampered)
		if len(m.problems(m.open())) == 0 {
			m.Errorf("an edit of %s validates:\n%s", line, tampered)
		}
	}
}
