package premise

import (
	"cmp"
	"context"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/search"
)

// SearchOptions narrow and page a search.
type SearchOptions struct {
	Lane string `json:"lane,omitzero"`
	// Limit is 10 by default.
	Limit  int    `json:"limit,omitzero"`
	Cursor string `json:"cursor,omitzero"`
}

// SearchResult is the valid records that match, best first.
type SearchResult struct {
	Hits     []Hit    `json:"hits"`
	Withheld Withheld `json:"withheld"`
	Next     string   `json:"next,omitzero"`
}

// Hit is a match with its BM25 score.
type Hit struct {
	Record Record  `json:"record"`
	Score  float64 `json:"score"`
}

// Withheld counts and samples the matches that are stale or corrected, so that
// an agent knows what to repair.
type Withheld struct {
	Count  int              `json:"count"`
	Sample []WithheldRecord `json:"sample"`
}

// WithheldRecord is a match without its content.
type WithheldRecord struct {
	ID    string `json:"id"`
	State State  `json:"state"`
}

const defaultHits = 10

// Search ranks the valid records by how well their content and subject match
// any of the query's words. It ignores case and accents, stems English, finds
// CJK substrings, and has no query syntax. Scores depend only on the records
// searched. The first search after a start builds the index.
func (s *Store) Search(ctx context.Context, query string, opts SearchOptions) (result SearchResult, err error) {
	if s.batch != nil {
		return result, errReadInBatch
	}
	access, err := s.access()
	if err != nil {
		return result, err
	}
	v := sight{Store: s, access: access}
	lane, laneErr := v.laneFilter(opts.Lane)
	limit, limitErr := pageSize(opts.Limit, defaultHits)
	offset, cursorErr := parseCursor(opts.Cursor)
	if err := cmp.Or(requireText("query", query, search.MaxQueryBytes), laneErr, limitErr, cursorErr); err != nil {
		return result, err
	}
	q := search.Query{Text: query, Limit: limit, Offset: int(min(offset, uint64(s.graph.Records())))}
	err = s.words.Search(ctx, access, lane, q, func(found search.Result, now int64) {
		v.now = now
		result = v.searchResult(found, q.Offset)
	})
	return result, failure(err)
}

func (v sight) searchResult(found search.Result, offset int) SearchResult {
	result := SearchResult{Hits: make([]Hit, 0, len(found.Hits)), Withheld: Withheld{found.Withheld, []WithheldRecord{}}}
	size := 0
	for _, hit := range found.Hits {
		if size > pageBytes {
			found.More = true
			break
		}
		head := v.graph.Head(hit.Num)
		result.Hits = append(result.Hits, Hit{v.record(v.access, head, index.Valid, head.Content()), float64(hit.Score)})
		size += len(head.Content())
	}
	for _, record := range found.WithheldSample {
		head := v.graph.Head(record)
		result.Withheld.Sample = append(result.Withheld.Sample, WithheldRecord{head.ID(), publicState(v.stateOf(head))})
	}
	if found.More {
		result.Next = formatCursor(offset + len(result.Hits))
	}
	return result
}
