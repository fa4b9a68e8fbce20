package main

import (
	"fmt"
	"math"
	"strconv"
)

// figure is a measured cost: less is better.
type figure struct {
	name   string
	cost   float64
	format func(float64) string
}

func (f figure) String() string { return f.format(f.cost) }

// asRates shows times as operations a second.
func asRates(figures ...figure) []figure {
	for i := range figures {
		figures[i].format = func(ns float64) string { return digits(1e9/ns) + "/s" }
	}
	return figures
}

func duration(ns float64) string {
	for _, unit := range []string{" ns", " µs", " ms"} {
		if math.Abs(ns) < 999.5 {
			return digits(ns) + unit
		}
		ns /= 1000
	}
	return digits(ns) + " s"
}

func byteCount(n float64) string { return digits(n) + " B" }

// digits rounds to three significant digits, and groups thousands.
func digits(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	text := strconv.FormatFloat(rounded, 'f', -1, 64)
	for i := len(text) - 3; rounded >= 1000 && i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

const (
	met    = "met"
	missed = "MISSED"
	// noTarget is for a comparison that is shown only for scale.
	noTarget = 0
)

// line is one comparison, ready to print.
type line struct{ ours, against, ratio, target, verdict string }

// report is what a row found.
type report struct {
	title   string
	lines   []line
	notes   []string
	absent  string
	failure error
}

func (r *report) add(our figure, l line, ok bool) {
	if l.ours = our.String(); our.name != ours {
		l.ours += " (" + our.name + ")"
	}
	switch {
	case l.target == "":
	case ok:
		l.verdict = met
	default:
		l.verdict = missed
	}
	r.lines = append(r.lines, l)
}

func bound(sign string, times float64) string {
	if times == noTarget {
		return ""
	}
	return sign + digits(times) + "×"
}

// faster wants Premise to be at least so many times as fast as a peer.
func (r *report) faster(our, peer figure, atLeast float64) {
	ratio := peer.cost / our.cost
	r.add(our, line{against: peer.name + " " + peer.String(), ratio: digits(ratio) + "× speed", target: bound("≥", atLeast)}, ratio >= atLeast)
}

// within wants Premise to cost at most so many times a floor.
func (r *report) within(our, floor figure, atMost float64) {
	ratio := our.cost / floor.cost
	r.add(our, line{against: floor.name + " " + floor.String(), ratio: digits(ratio) + "× cost", target: bound("≤", atMost)}, ratio <= atMost)
}

// atMost wants a figure to stay under a limit in its own unit.
func (r *report) atMost(our figure, limit float64) {
	r.add(our, line{target: "≤" + our.format(limit)}, our.cost <= limit)
}

func (r *report) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// above notes what durable work costs beyond the disk, whose speed sways every ratio.
func (r *report) above(floor figure, work ...figure) {
	note := fmt.Sprintf("Above %s (%s):", floor.name, duration(floor.cost))
	for _, w := range work {
		note += fmt.Sprintf(" %s %s,", w.name, duration(w.cost-floor.cost))
	}
	r.notef("%s.", note[:len(note)-1])
}

func (r *report) count(verdict string) (n int) {
	for _, l := range r.lines {
		if l.verdict == verdict {
			n++
		}
	}
	return n
}

func (r *report) summary() string {
	switch {
	case r.failure != nil:
		return "FAILED: " + r.failure.Error()
	case r.absent != "":
		return "Not run: " + r.absent
	}
	return fmt.Sprintf("%d met, %d missed", r.count(met), r.count(missed))
}
