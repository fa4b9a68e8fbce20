package serve

import (
	"context"

	"github.com/premise/premise"
)

// CheckpointRequest is the request of [Checkpoint].
type CheckpointRequest struct{}

// Checkpoint signs the head of the log.
var Checkpoint = define(Operation{
	Name: "checkpoint",
	Description: "Sign the head of the audit log. Keep the checkpoint somewhere else: given it, verify detects a log " +
		"that was cut short or rewritten.",
}, func(ctx context.Context, store *premise.Store, _ CheckpointRequest) (premise.Checkpoint, error) {
	return store.Checkpoint(ctx)
})

// ExportRequest is the request of [Export]. The bundle is written to the [Stream].
type ExportRequest struct {
	NoText bool `json:"no_text,omitzero"`
}

// Export writes the store as a bundle.
var Export = defineStream(Operation{
	Name:        "export",
	Description: "Write the whole store as one compressed, signed bundle, to import elsewhere or to restore from.",
	Privileged:  true,
	fields:      map[string]string{"no_text": "Leave out all erasable text. Such a bundle cannot be restored."},
}, func(ctx context.Context, store *premise.Store, r ExportRequest, stream Stream) (premise.ExportSummary, error) {
	if stream.Out == nil {
		return premise.ExportSummary{}, invalid("", "export needs a stream to write to")
	}
	return store.Export(ctx, stream.Out, premise.ExportOptions{NoText: r.NoText, Progress: stream.Progress})
})
