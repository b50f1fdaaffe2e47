package tui

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/retrofit/views/paint"
)

// longProject has 100,000 ops: 5,000 tables, each with 17 columns, a key and an index.
func longProject(b *testing.B) string {
	var sql strings.Builder
	for table := range 5000 {
		fmt.Fprintf(&sql, "CREATE TABLE table_%d (id bigint PRIMARY KEY", table)
		for column := range 16 {
			fmt.Fprintf(&sql, ", column_%d text", column)
		}
		fmt.Fprintf(&sql, ");\nCREATE INDEX ON table_%d (column_0);\n", table)
	}
	dir := b.TempDir()
	importSQL(b, dir, sql.String())
	return dir
}

func percentile(times []time.Duration, p int) float64 {
	slices.Sort(times)
	return float64(times[(len(times)-1)*p/100]) / float64(time.Millisecond)
}

// cpu reads a clock of CPU time, which a busy machine does not disturb.
func cpu(clock int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(clock, &now)
	return time.Duration(now.Nano())
}

// BenchmarkIdle reports the CPU time of the process in each idle second. It reads /proc, so it is for Linux.
func BenchmarkIdle(b *testing.B) {
	x := onTerminal(b, longProject(b)).await("100001 ops", "CREATE")
	used := func() (total int64) {
		tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", x.cmd.Process.Pid))
		for _, task := range tasks {
			var nanoseconds int64
			_, _ = fmt.Sscan(read(b, "/proc", fmt.Sprintf("%d/task/%s/schedstat", x.cmd.Process.Pid, task.Name())), &nanoseconds)
			total += nanoseconds
		}
		return total
	}
	time.Sleep(3 * time.Second)
	before := used()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(float64(used()-before)/1e6/float64(b.N), "cpu-ms/s")
}

// BenchmarkKeys is for profiling what make bench times from outside: each key to its painted frame,
// and to the frame that has all its background work too.
func BenchmarkKeys(b *testing.B) {
	dir := longProject(b)
	for _, c := range []struct{ name, before, keys string }{
		{"scroll", "", "k k k k k k k k pgup pgup pgup j"},
		{"search", "/", "t a b l e _ 4 2 space c o l ctrl+u"},
		{"schema", "] ] ]", "k k k k k k k k pgup pgup pgup j"},
		{"jump", "] ] ]", "g G"},
		{"panes", "", "tab"},
		{"plan", "4", "J J K"},
		{"undo", "d", "z Z"},
		{"find", "f", "t a b l e _ 4 2 . c o l ctrl+u"},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := open(b, dir, 200, 60).send(strings.Fields(c.before)...)
			out, keys := screen{out: io.Discard, theme: paint.NewTheme(true)}, strings.Fields(c.keys)
			var painted, paintedCPU, idle, idleCPU []time.Duration
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for b.Loop() {
				start, thread, process := time.Now(), cpu(unix.CLOCK_THREAD_CPUTIME_ID), cpu(unix.CLOCK_PROCESS_CPUTIME_ID)
				s.update(keyOf(keys[len(painted)%len(keys)]))
				out.paint(s.frame())
				painted, paintedCPU = append(painted, time.Since(start)), append(paintedCPU, cpu(unix.CLOCK_THREAD_CPUTIME_ID)-thread)
				s.waitIdle()
				out.paint(s.frame())
				idle, idleCPU = append(idle, time.Since(start)), append(idleCPU, cpu(unix.CLOCK_PROCESS_CPUTIME_ID)-process)
			}
			b.ReportMetric(percentile(painted, 50), "frame-p50-ms")
			b.ReportMetric(percentile(painted, 99), "frame-p99-ms")
			b.ReportMetric(percentile(idle, 99), "idle-p99-ms")
			b.ReportMetric(percentile(paintedCPU, 99), "frame-cpu-p99-ms")
			b.ReportMetric(percentile(idleCPU, 99), "idle-cpu-p99-ms")
		})
	}
}

// BenchmarkDraft times a rename through its form, the review, and the undo.
func BenchmarkDraft(b *testing.B) {
	s := open(b, longProject(b), 200, 60)
	for b.Loop() {
		s.send("r", "renamed", "enter", "w").see("Review").send("esc", "z")
	}
}
