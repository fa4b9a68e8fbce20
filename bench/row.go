package main

import (
	"cmp"
	"slices"
)

// row is one piece of work, measured on one workload.
type row struct {
	on    *workload
	name  string
	stage stage
	run   func(*trial)
}

func (r row) title() string { return r.on.name + "/" + r.name }

// stage orders the rows of a workload. Until the last, a row leaves the records
// of a shared fixture valid and unchanged, though it may alter their layout.
type stage int

const (
	loading stage = iota
	reading
	reopening
	writing
	destroying
)

var groups []func(*workloads) []row

// register adds a group of rows. Call it from init.
func register(group func(*workloads) []row) { groups = append(groups, group) }

// allRows keeps the rows of a workload together, so that they share its fixtures.
func allRows(w *workloads) []row {
	var rows []row
	for _, group := range groups {
		rows = append(rows, group(w)...)
	}
	order := w.all()
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.on), slices.Index(order, b.on)), cmp.Compare(a.stage, b.stage))
	})
	return rows
}

// onEach makes the same row for several workloads.
func onEach(workloads []*workload, name string, stage stage, run func(*trial)) (rows []row) {
	for _, w := range workloads {
		rows = append(rows, row{w, name, stage, run})
	}
	return rows
}
