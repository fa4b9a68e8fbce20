package serve

import (
	"context"

	"github.com/premise/premise"
)

// StatsRequest is the request of [Stats].
type StatsRequest struct{}

// Stats describes the store.
var Stats = define(Operation{
	Name:        "stats",
	Description: "Count the records in each state, and list the lanes and how far the audit trail has come.",
}, func(ctx context.Context, store *premise.Store, _ StatsRequest) (premise.Stats, error) {
	return store.Stats(ctx)
})

// VerifyRequest is the request of [Verify].
type VerifyRequest = premise.VerifyOptions

// Verify checks the store against its log.
var Verify = define(Operation{
	Name: "verify",
	Description: "Check the whole store: that its log is intact, and that every record's state follows from its citations. " +
		"The reply lists any problems.",
}, func(ctx context.Context, store *premise.Store, r VerifyRequest) (premise.Verification, error) {
	return store.Verify(ctx, r)
})

// ImportRequest is the request of [Import]. Progress is reported through the [Stream].
type ImportRequest struct {
	IgnoreFields []string `json:"ignore_fields,omitzero"`
	Confirm      bool     `json:"confirm,omitzero"`
	DryRun       bool     `json:"dry_run,omitzero"`
}

// Import stores the records in a stream.
var Import = defineStream(Operation{
	Name: "import",
	Description: "Store every record of a file, or none: JSON Lines or a JSON array of put requests, gzipped or not, " +
		"in any order; or merge a bundle from export. Importing the same file again changes nothing.",
	Writes: true, Invalidates: true, Privileged: true,
	fields: map[string]string{"ignore_fields": "Fields of the file to skip. Any other unknown field is refused."},
}, func(ctx context.Context, store *premise.Store, r ImportRequest, stream Stream) (premise.ImportSummary, error) {
	return store.Import(ctx, stream.In, premise.ImportOptions{
		IgnoreFields: r.IgnoreFields, Confirm: r.Confirm, DryRun: r.DryRun, Progress: stream.Progress,
	})
})
