package serve

import (
	"context"

	"github.com/premise/premise"
)

// GetRequest is the request of [Get].
type GetRequest = premise.Selector

// GetReply is the reply of [Get].
type GetReply struct {
	Record premise.Record `json:"record"`
}

// Get reads one valid record.
var Get = define(Operation{
	Name: "get",
	Description: "Read one record, by id or by subject. Only a valid record is served. Any other is refused with its " +
		"state (such as stale or deleted) as the error code, and with the cause: do not act on what you remember of it.",
	fields: map[string]string{
		"subject": "In place of id: read the record that now holds this subject.",
		"lane":    "The lane of that subject. The default is facts.",
	},
}, func(ctx context.Context, store *premise.Store, r GetRequest) (GetReply, error) {
	record, err := store.Lookup(ctx, r)
	return GetReply{record}, err
})

// CheckRequest is the request of [Check].
type CheckRequest struct {
	IDs []string `json:"ids"`
}

// CheckReply is the reply of [Check].
type CheckReply struct {
	States map[string]premise.State `json:"states"`
}

// Check gives the states of many ids or refs.
var Check = define(Operation{
	Name: "check",
	Description: "Give the state of each id or ref. Use it on whatever comes from a vector store, a cache or earlier in " +
		"a conversation, and keep only what is valid. An unknown id is not_found; the ref of an older version is superseded.",
	fields: map[string]string{"ids": "Ids or refs. A ref also tells whether the text that you hold is still current."},
}, func(_ context.Context, store *premise.Store, r CheckRequest) (CheckReply, error) {
	if r.IDs == nil {
		return CheckReply{}, invalid("ids", "ids is required: a list of ids or refs")
	}
	states, err := store.Check(r.IDs...)
	if err != nil {
		return CheckReply{}, err
	}
	byID := make(map[string]premise.State, len(states))
	for i, state := range states {
		byID[r.IDs[i]] = state
	}
	return CheckReply{byID}, nil
})

// ListRequest is the request of [List].
type ListRequest = premise.ListOptions

// List pages through records.
var List = define(Operation{
	Name: "list",
	Description: "List records, a page at a time. Only valid ones are listed unless state asks for others; " +
		"state stale shows what needs repair. Deleted, revoked and erased records come without content.",
	fields: map[string]string{
		"lane":  onlyLane,
		"state": "List records in this state. The default is valid.",
		"op_id": "Only records that this change made stale.",
	},
}, func(ctx context.Context, store *premise.Store, r ListRequest) (premise.RecordPage, error) {
	return store.List(ctx, r)
})

const onlyLane = "Only records in this lane."

// SearchRequest is the request of [Search].
type SearchRequest struct {
	Query string `json:"query"`
	premise.SearchOptions
}

// Search finds valid records by their words.
var Search = define(Operation{
	Name: "search",
	Description: "Find valid records by their words, best match first. Matching records that are stale or corrected are " +
		"not served, but withheld counts them and names a few, so that you can explain and repair them.",
	fields: map[string]string{"lane": onlyLane, "limit": "The most hits to return. The default is 10."},
}, func(ctx context.Context, store *premise.Store, r SearchRequest) (premise.SearchResult, error) {
	return store.Search(ctx, r.Query, r.SearchOptions)
})
