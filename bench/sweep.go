package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/premise/premise/serve"
)

// A cell of the sweep is the median of sweepCalls calls, or of as many as begin within sweepSpan.
const (
	sweepCalls = 21
	sweepSpan  = 100 * time.Millisecond
	// firstCall is the call that builds whatever index a case needs.
	firstCall = "First call"
)

type cell struct {
	name, door string
	size       int
}

// sweep times every operation through every interface, on stores of several sizes.
type sweep struct {
	cases    []sweepCase
	sizes    []int
	progress io.Writer
	times    map[cell]float64
}

func parseSizes(list string) (sizes []int, err error) {
	for text := range strings.SplitSeq(list, ",") {
		size, err := strconv.Atoi(strings.NewReplacer("k", "000", "m", "000000").Replace(strings.ToLower(text)))
		if err != nil || size <= 0 || size%tenantSize != 0 {
			return nil, fmt.Errorf("%q is not a multiple of %d, such as 40k", text, tenantSize)
		}
		sizes = append(sizes, size)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes), nil
}

// checkCoverage fails if an operation is neither timed nor knowingly left out.
func checkCoverage(cases []sweepCase) (err error) {
	for _, op := range serve.Operations() {
		if unswept[op.Name] == "" && !slices.ContainsFunc(cases, func(c sweepCase) bool { return c.operation() == op.Name }) {
			err = errors.Join(err, fmt.Errorf("operation %s has no case; add one to sweep_cases.go", op.Name))
		}
	}
	return err
}

func runSweep(ctx context.Context, c config, out, progress io.Writer) (err error) {
	w := sweep{sizes: c.sizes, progress: progress, times: map[cell]float64{}}
	w.cases = slices.DeleteFunc(slices.Clone(sweepCases), func(s sweepCase) bool { return !c.only.MatchString(s.name) })
	switch err := checkCoverage(sweepCases); {
	case err != nil:
		return err
	case len(w.cases) == 0:
		return fmt.Errorf("no case matches %q; -list names them", c.only)
	case c.list:
		for _, s := range w.cases {
			fmt.Fprintln(out, s.name)
		}
		return nil
	}
	l, err := newLab(ctx, c)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()
	defer startProfile(c)()
	for _, size := range w.sizes {
		t := &trial{lab: l, lifetime: &lifetime{}, ctx: ctx}
		stopped := attempt(func() { err = errors.Join(err, w.measureAll(t, size)) })
		err = errors.Join(err, stopped, t.end())
		debug.FreeOSMemory()
	}
	w.print(out, c.markdown)
	return err
}

// attempt returns the failure that stops some work.
func attempt(work func()) (err error) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case failure:
			err = stop.error
		default:
			panic(stop)
		}
	}()
	work()
	return nil
}

// measureAll returns the failures of single cases, and goes on past them.
func (w *sweep) measureAll(t *trial, size int) (err error) {
	binary, s := t.binary(), t.newScene(size)
	serving := &lifetime{}
	t.cleanup(serving.end)
	s.trial = &trial{lab: t.lab, lifetime: serving, ctx: t.ctx}
	doors := s.doors(binary)
	for _, c := range w.cases {
		t.settle(s.store)
		err = errors.Join(err, w.measure(s, size, c, doors...))
	}
	check(errors.Join(serving.end(), s.store.close()))
	for _, c := range w.cases {
		if slices.Contains(aloneCases, c.name) {
			err = errors.Join(err, w.measure(s, size, c, s.commandDoor(aloneDoor, binary)))
		}
	}
	return err
}

func (w *sweep) measure(s *scene, size int, c sweepCase, doors ...door) (failures error) {
	op := must(serve.Find(c.operation()))
	fmt.Fprintf(w.progress, "%9s %-30s", digits(float64(size)), c.name)
	defer fmt.Fprintln(w.progress)
	for _, d := range doors {
		if check(s.ctx.Err()); !d.offers(op) {
			continue
		}
		call := func() (took float64) {
			request := os.Expand(c.request, s.fill)
			pprof.Do(s.ctx, pprof.Labels("row", c.name, "side", d.name), func(context.Context) { took = d.call(op, request) })
			return took
		}
		err := attempt(func() {
			if d.name == goDoor && brief(op) {
				w.times[cell{c.name, firstCall, size}] = call()
			}
			var times []float64
			for start := time.Now(); times == nil || len(times) < s.scaled(sweepCalls, 1) && time.Since(start) < sweepSpan; {
				times = append(times, call())
			}
			w.times[cell{c.name, d.name, size}] = median(times)
			fmt.Fprintf(w.progress, "  %s %s", d.name, duration(median(times)))
		})
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s, through %s, on %d records: %w", c.name, d.name, size, err))
		}
	}
	return failures
}

func (w *sweep) print(out io.Writer, markdown bool) {
	var sizes []string
	for _, size := range w.sizes {
		sizes = append(sizes, digits(float64(size)))
	}
	fmt.Fprintf(out, "%s, %s/%s, %d cores. Median times on %s records. The growth is Go's; the first call is on the largest store.\n\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), strings.Join(sizes, " / "))
	smallest, largest := w.sizes[0], w.sizes[len(w.sizes)-1]
	rows := [][]string{slices.Concat([]string{"Case", "Growth"}, doorNames, []string{firstCall})}
	for _, c := range w.cases {
		row := []string{c.name, ""}
		if from, to := w.times[cell{c.name, goDoor, smallest}], w.times[cell{c.name, goDoor, largest}]; from > 0 && to > 0 && smallest < largest {
			row[1] = strconv.FormatFloat(to/from, 'f', 1, 64) + "×"
		}
		for _, door := range doorNames {
			row = append(row, w.shown(c.name, door, w.sizes...))
		}
		rows = append(rows, append(row, w.shown(c.name, firstCall, largest)))
	}
	if markdown {
		printMarkdown(out, rows)
	} else {
		printColumns(out, rows)
	}
}

// shown is empty for what a door does not offer.
func (w *sweep) shown(name, door string, sizes ...int) string {
	times, measured := make([]string, len(sizes)), false
	for i, size := range sizes {
		times[i] = "failed"
		if took, ok := w.times[cell{name, door, size}]; ok {
			times[i], measured = duration(took), true
		}
	}
	if !measured {
		return ""
	}
	return strings.Join(times, " / ")
}
