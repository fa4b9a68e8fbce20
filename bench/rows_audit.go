package main

import (
	"fmt"
	"strings"

	"github.com/premise/premise"
)

func init() {
	register(func(w *workloads) []row {
		return []row{
			{w.memory40k, "audit-trace", reading, auditTrace},
			{w.memory40k, "audit-page", reading, auditPage},
			{w.memory40k, "as-of", reading, readAsOf},
		}
	})
}

// question is a tracked record and an epoch, picked at random.
type question struct {
	record
	epoch int
}

// raceAudit asks the same questions of a log, of a tenth of it, and of SQLite
// holding the larger. The answers of the first and last must print alike.
func raceAudit[Answer any](t *trial, perRound int, here func(*auditLog, question) Answer, there func(*sqlite, *auditLog, question) Answer) {
	events := t.scaled(60_000, 7000)
	small := shared(t, "small log", func(t *trial) *auditLog { return t.newAuditLog(events) })
	large := shared(t, "large log", func(t *trial) *auditLog { return t.newAuditLog(events * t.scaled(10, 2)) })
	db := shared(t, "sqlite trail", func(t *trial) *sqlite { return t.sqliteTrail(large) })

	random, questions := seeded("audit"), make([]question, t.scaled(10_000, 100))
	for i := range questions {
		questions[i] = question{large.tracked[random.IntN(len(large.tracked))], random.IntN(epochs - 1)}
		questions[i].id = strings.Clone(questions[i].id)
	}
	// SQLite's cache holds all that was loaded into it. Pebble's fills as it is read.
	check(large.close())
	large.open()
	first := latency(100, func(i int) { here(large, questions[i]) })
	for _, q := range questions {
		agree("SQLite's answer about "+q.id, fmt.Sprint(there(db, large, q)), fmt.Sprint(here(large, q)))
		here(small, q)
	}
	asking := func(name string, ask func(question)) side {
		next := cycle(questions)
		return side{name, func() float64 { return latency(t.scaled(perRound, 10), func(int) { ask(next()) }) }}
	}
	f := t.race(readRounds,
		asking(ours, func(q question) { here(large, q) }),
		asking("SQLite", func(q question) { there(db, large, q) }),
		asking("a tenth of the log", func(q question) { here(small, q) }))
	t.faster(f[0], f[1], 2)
	t.within(f[0], f[2], 1.5)
	t.notef("Just after a start, with the files only in the page cache: %s.", duration(first))
}

func seqsOf(page premise.EventPage, want int) (seqs []uint64) {
	agree("events", len(page.Events), want)
	for i := range page.Events {
		seqs = append(seqs, page.Events[i].Seq)
	}
	return seqs
}

func auditTrace(t *trial) {
	raceAudit(t, 300, func(log *auditLog, q question) []uint64 {
		return seqsOf(must(log.Trace(t.ctx, q.id, premise.TraceOptions{})).EventPage, epochs)
	}, func(db *sqlite, _ *auditLog, q question) []uint64 { return db.events(sqlTrace, q.id) })
}

func auditPage(t *trial) {
	filter := premise.EventFilter{Type: "sr_updated", Lane: "procedures"}
	raceAudit(t, 50, func(log *auditLog, q question) []uint64 {
		return seqsOf(must(log.Events(t.ctx, premise.EventOptions{EventFilter: filter, SinceSeq: &log.ends[q.epoch]})), 100)
	}, func(db *sqlite, log *auditLog, q question) []uint64 {
		return db.events(sqlPage, filter.Type, filter.Lane, log.ends[q.epoch])
	})
}

func readAsOf(t *trial) {
	raceAudit(t, 300, func(log *auditLog, q question) string {
		return must(log.Lookup(t.ctx, premise.Selector{ID: q.id, AsOf: premise.AtSeq(log.ends[q.epoch])})).Content
	}, func(db *sqlite, log *auditLog, q question) string { return db.text(sqlAsOf, q.id, log.ends[q.epoch]) })
}
