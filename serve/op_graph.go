package serve

import (
	"context"

	"github.com/premise/premise"
)

// ExplainRequest is the request of [Explain].
type ExplainRequest struct {
	ID string `json:"id"`
}

// Explain says why a record is in its state.
var Explain = define(Operation{
	Name: "explain",
	Description: "Say why a record is not valid: the path of citations from it to the root cause, and who changed what, " +
		"when and why. For a stale record, also give its content and what replaced its premises, to work it out again from.",
}, func(ctx context.Context, store *premise.Store, r ExplainRequest) (premise.Explanation, error) {
	return store.Explain(ctx, r.ID)
})

// ImpactRequest is the request of [Impact].
type ImpactRequest struct {
	ID string `json:"id"`
	premise.ImpactOptions
}

// Impact previews a forget.
var Impact = define(Operation{
	Name:        "impact",
	Description: "Count and list the records that would go stale if this one were forgotten or changed. It changes nothing.",
}, func(ctx context.Context, store *premise.Store, r ImpactRequest) (premise.Impact, error) {
	return store.Impact(ctx, r.ID, r.ImpactOptions)
})
