package serve

import (
	"context"
	"reflect"

	"github.com/premise/premise"
)

const rebindingCites = "Ids or refs of the premises that the content now rests on. Left out, the old premises are kept, " +
	"provided that each is valid and still says what it said when it was cited."

// UndeleteRequest is the request of [Undelete].
type UndeleteRequest struct {
	ID string `json:"id"`
	premise.UndeleteOptions
	needlessConfirm
}

// Undelete brings back a deleted record.
var Undelete = define(Operation{
	Name: "undelete",
	Description: "Bring back a forgotten record with its last content. The records that went stale with it stay stale: " +
		"to bring them back too, call readmit with the op_id of the forget.",
	Writes: true, Batchable: true,
	fields: map[string]string{"cites": rebindingCites},
}, func(ctx context.Context, store *premise.Store, r UndeleteRequest) (premise.Change, error) {
	return store.Undelete(ctx, r.ID, r.UndeleteOptions)
})

// ReadmitRequest is the request of [Readmit]. It has either ID or OpID.
type ReadmitRequest struct {
	ID   string `json:"id,omitzero"`
	OpID string `json:"op_id,omitzero"`
	premise.ReadmitOptions
	needlessConfirm
}

// ReadmitReply is the reply of [Readmit]. The counts are there if the request had an OpID.
type ReadmitReply struct {
	premise.Change
	Readmitted *int `json:"readmitted,omitzero"`
	Remaining  *int `json:"remaining,omitzero"`
}

// Readmit makes one stale record valid again, or all that one operation made stale.
var Readmit = define(Operation{
	Name: "readmit",
	Description: "Make a stale or expired record valid again, as a new version. If a premise has changed, call explain, " +
		"work the content out again from what is true now, and give content and cites. With op_id in place of id, " +
		"readmit every record which that operation made stale and whose premises again say what they said.",
	Writes: true, Batchable: true,
	fields: map[string]string{
		"op_id":      "In place of id: the op_id of the change that made the records stale.",
		"content":    "New text. Left out, the last content is kept.",
		"cites":      rebindingCites,
		"expires_at": "A new expiry, as an RFC 3339 time or a date. An expired record needs one.",
	},
}, readmit)

func readmit(ctx context.Context, store *premise.Store, r ReadmitRequest) (ReadmitReply, error) {
	if (r.ID == "") == (r.OpID == "") {
		return ReadmitReply{}, invalid("id", "give either id, for one record, or op_id, for all that one operation made stale")
	}
	if r.ID != "" {
		change, err := store.Readmit(ctx, r.ID, r.ReadmitOptions)
		return ReadmitReply{Change: change}, err
	}
	if !reflect.DeepEqual(r.ReadmitOptions, premise.ReadmitOptions{DryRun: r.DryRun}) {
		return ReadmitReply{}, invalid("op_id", "with op_id, only dry_run and scope may be given; the other fields are for one record, named by id")
	}
	done, err := store.ReadmitOp(ctx, r.OpID, premise.ReadmitOpOptions{DryRun: r.DryRun})
	return ReadmitReply{premise.Change{OpID: done.OpID, DryRun: r.DryRun}, &done.Readmitted, &done.Remaining}, err
}

// StaleCausesRequest is the request of [StaleCauses].
type StaleCausesRequest = premise.CauseOptions

// StaleCauses is the repair queue.
var StaleCauses = define(Operation{
	Name: "stale_causes",
	Description: "Count the stale records by the change that made them stale, the largest group first. " +
		"Give a cause's op_id to list for its records, or to readmit for those whose premises are back.",
	fields: map[string]string{"op_id": "Only this change."},
}, func(ctx context.Context, store *premise.Store, r StaleCausesRequest) (premise.CausePage, error) {
	return store.StaleCauses(ctx, r)
})
