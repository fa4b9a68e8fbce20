package main

import (
	"slices"
	"strings"

	"github.com/premise/premise"
)

func init() {
	register(func(w *workloads) []row {
		// Of the real graphs, only Metamath's have prose.
		prose := slices.DeleteFunc(slices.Clone(w.real), func(w *workload) bool { return w.name != "metamath-set" })
		return onEach(append(prose, w.memory40k), "search", reading, searchTopTen)
	})
}

const (
	ftsSchema = `
CREATE VIRTUAL TABLE words USING fts5(content, content = records, content_rowid = num, tokenize = 'porter unicode61 remove_diacritics 2');
INSERT INTO words (words) VALUES ('rebuild');
INSERT INTO words (words) VALUES ('optimize');`
	// Only the ten best are joined to their records. Filtering on state first, as
	// a store with stale records must, would be slower.
	ftsSearch = `SELECT id, content FROM (SELECT rowid, bm25(words) AS score FROM words WHERE words MATCH ? ORDER BY score LIMIT 10)
		AS best CROSS JOIN records ON num = best.rowid WHERE state = 0 ORDER BY score`
)

// query is a half-remembered record: three of its words and one of another's.
type query struct {
	words []string
	want  string
}

func knownItemQueries(g *graph, n int) (queries []query) {
	random := seeded("queries")
	pick := func() (id string, words []string) {
		for len(words) < 3 {
			r := g.records[random.IntN(len(g.records))]
			id, words = r.id, slices.DeleteFunc(strings.Fields(strings.ToLower(r.content)), func(word string) bool {
				return len(word) < 3 || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
			})
			slices.Sort(words)
			words = slices.Compact(words)
		}
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		return id, words
	}
	for range n {
		id, words := pick()
		_, others := pick()
		queries = append(queries, query{append(words[:3], others[0]), id})
	}
	return queries
}

// searcher asks each query once, and keeps the ids that came back.
type searcher struct {
	search  func(words []string) (ids []string)
	answers [][]string
}

func (s *searcher) side(name string, queries []query, perRound int) side {
	return side{name, func() float64 {
		return mean(perRound, func(int) { s.answers = append(s.answers, s.search(queries[len(s.answers)].words)) })
	}}
}

// reciprocalRank is the mean of 1/rank of the wanted record, or 0 where it is not in the top ten.
func (s *searcher) reciprocalRank(queries []query) (sum float64) {
	for i, ids := range s.answers {
		if rank := slices.Index(ids, queries[i].want) + 1; rank > 0 {
			sum += 1 / float64(rank)
		}
	}
	return sum / float64(len(s.answers))
}

func searchTopTen(t *trial) {
	s, db := t.store(), t.sqlite()
	if db.number(`SELECT sqlite_compileoption_used('ENABLE_FTS5')`) == 0 {
		panic(absence("SQLite was built without FTS5; add -tags sqlite_fts5."))
	}
	indexed := timed(func() { db.script(ftsSchema) })
	here := searcher{search: func(words []string) (ids []string) {
		for _, hit := range must(s.Search(t.ctx, strings.Join(words, " "), premise.SearchOptions{})).Hits {
			ids = append(ids, hit.Record.ID)
		}
		return ids
	}}
	there := searcher{search: func(words []string) (ids []string) {
		rows := must(db.statement(ftsSearch).Query(`"` + strings.Join(words, `" OR "`) + `"`))
		defer rows.Close()
		for rows.Next() {
			var id, content string
			check(rows.Scan(&id, &content))
			ids = append(ids, id)
		}
		check(rows.Err())
		return ids
	}}
	first := timed(func() { here.search([]string{"first"}) })

	const rounds = 10
	perRound := t.scaled(40, 20)
	queries := knownItemQueries(t.graph(), rounds*perRound)
	f := t.race(rounds, here.side(ours, queries, perRound), there.side("FTS5", queries, perRound))
	t.faster(f[0], f[1], 2)

	our, their := here.reciprocalRank(queries), there.reciprocalRank(queries)
	const asGood = 0.98 // ties are broken differently
	t.add(figure{"mean reciprocal rank", our, digits},
		line{against: "FTS5 " + digits(their), ratio: digits(our/their) + "× rank", target: bound("≥", asGood)}, our >= asGood*their)
	t.notef("%.0f%% of FTS5's hits are Premise's too. Building the index took %s; FTS5's, %s.",
		100*overlap(here.answers, there.answers), duration(first), duration(indexed))
}

func overlap(our, their [][]string) float64 {
	var common, all float64
	for i, ids := range their {
		for _, id := range ids {
			if all++; slices.Contains(our[i], id) {
				common++
			}
		}
	}
	return common / all
}
