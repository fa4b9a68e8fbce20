package serve

import (
	"context"

	"github.com/premise/premise"
)

// ExplainRequest is the request of [Explain].
type ExplainRequest struct {
	ID string `json:"id"`
	premise.ExplainOptions
}

// Explain says why a record is in its state.
var Explain = define(Operation{
	Name: "explain",
	Description: "Say why a record is not valid: the path of citations from it to the root cause, and who changed what, " +
		"when and why. For a stale record, also give its content and what replaced its premises, to work it out again from.",
	fields: map[string]string{"limit": "The most ids of the path to return. The default is all of them."},
}, func(ctx context.Context, store *premise.Store, r ExplainRequest) (premise.Explanation, error) {
	return store.ExplainPart(ctx, r.ID, r.ExplainOptions)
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

// NearbyRequest is the request of [Nearby].
type NearbyRequest struct {
	ID string `json:"id"`
	premise.NearbyOptions
}

// Nearby gives what it takes to draw a record in its graph.
var Nearby = define(Operation{
	Name: "nearby",
	Description: "Describe a record in any state, with a small part of the graph around it: a few premises and dependents, " +
		"two steps each way, and the path to its root cause. It is for people to look at; to rely on a record, use get.",
	fields: map[string]string{"cursor": "The next of the previous reply, for other direct dependents."},
}, func(ctx context.Context, store *premise.Store, r NearbyRequest) (premise.Neighbourhood, error) {
	return store.Nearby(ctx, r.ID, r.NearbyOptions)
})
