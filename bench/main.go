// Command bench measures Premise against its peers and prints each ratio beside
// its target. docs/benchmarks.md describes the method.
//
//	go run -tags sqlite_fts5 . [flags] [graph.jsonl.gz ...]
//
// A group of rows is one rows_*.go file, which registers itself.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pkg/profile"
)

type config struct {
	only       *regexp.Regexp
	quick      bool
	tenMillion bool
	markdown   bool
	list       bool
	sweep      bool
	sizes      []int
	dir        string
	cpuProfile string
	memProfile string
	graphs     []string
}

const sharedGraphs = "../../shared/data/*.jsonl.gz"

func parseFlags(args []string) config {
	c := config{only: regexp.MustCompile(""), sizes: []int{1000, 40_000, 1_000_000}}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.Func("only", "run the rows whose names match this `regexp`", func(expr string) (err error) {
		c.only, err = regexp.Compile(expr)
		return err
	})
	flags.BoolVar(&c.sweep, "sweep", false, "time every operation through every interface, instead of against peers")
	flags.Func("sizes", "with -sweep: the `numbers` of records (default 1k,40k,1m)", func(list string) (err error) {
		c.sizes, err = parseSizes(list)
		return err
	})
	flags.BoolVar(&c.list, "list", false, "print the names of the rows, and run none")
	flags.BoolVar(&c.quick, "quick", false, "scale everything down: a smoke test, not a measurement")
	flags.BoolVar(&c.tenMillion, "10m", false, "add the rows of memory-10m")
	flags.BoolVar(&c.markdown, "markdown", false, "print the table as Markdown")
	flags.StringVar(&c.dir, "dir", ".", "keep the stores under this `directory`, on the disk to be measured")
	flags.StringVar(&c.cpuProfile, "cpuprofile", "", "write cpu.pprof in this `directory`")
	flags.StringVar(&c.memProfile, "memprofile", "", "write mem.pprof in this `directory`")
	_ = flags.Parse(args) // exits on an error
	c.graphs, _ = filepath.Glob(sharedGraphs)
	c.graphs = append(c.graphs, flags.Args()...)
	return c
}

// memoryLimit is reached only with ten million records, which then fit a machine
// of 24 GB along with the peers.
const memoryLimit = 13 << 30

func main() {
	debug.SetMemoryLimit(memoryLimit)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, parseFlags(os.Args[1:]), os.Stdout, os.Stderr)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run fails if a row could not be measured, or its sides disagreed. A missed
// target is a result, not a failure.
func run(ctx context.Context, c config, out, progress io.Writer) (err error) {
	if c.sweep {
		return runSweep(ctx, c, out, progress)
	}
	workloads, err := newWorkloads(c)
	if err != nil {
		return err
	}
	rows := slices.DeleteFunc(allRows(workloads), func(r row) bool { return !c.only.MatchString(r.title()) })
	switch {
	case len(rows) == 0:
		return fmt.Errorf("no row matches %q; -list names them", c.only)
	case c.cpuProfile != "" && c.memProfile != "":
		return errors.New("take one profile at a time")
	case c.list:
		for _, r := range rows {
			fmt.Fprintln(out, r.title())
		}
		return nil
	}
	l, err := newLab(ctx, c)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()
	defer startProfile(c)() // stops first, while the last fixtures are still live

	var reports []*report
	var failed []string
	for _, r := range rows {
		if ctx.Err() != nil {
			break
		}
		start := time.Now()
		result := l.run(r)
		reports = append(reports, result)
		fmt.Fprintf(progress, "%-34s %5.1f s  %s\n", r.title(), time.Since(start).Seconds(), result.summary())
		if result.failure != nil {
			failed = append(failed, r.title())
		}
	}
	printTable(out, c, reports)
	if failed != nil {
		return fmt.Errorf("failed: %s", strings.Join(failed, ", "))
	}
	return ctx.Err()
}

func startProfile(c config) (stop func()) {
	switch {
	case c.cpuProfile != "":
		return profile.Start(profile.CPUProfile, profile.ProfilePath(c.cpuProfile), profile.NoShutdownHook).Stop
	case c.memProfile != "":
		return profile.Start(profile.MemProfile, profile.ProfilePath(c.memProfile), profile.NoShutdownHook).Stop
	}
	return func() {}
}
