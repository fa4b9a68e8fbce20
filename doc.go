// Package premise is memory for AI agents that never serves a record whose
// premises were retracted.
//
// A record cites the records it was derived from. Forgetting or replacing one
// makes everything that rests on it, at any depth, stale in the same durable
// commit, and a stale record is refused with its cause:
//
//	store, err := premise.Open(dir, nil)
//	defer store.Close()
//	store.Put(ctx, premise.Draft{ID: "endpoint", Content: "The API is at /v1"})
//	store.Put(ctx, premise.Draft{ID: "deploy", Content: "Call /v1/deploy", Cites: []string{"endpoint"}})
//	store.Forget(ctx, "endpoint", premise.ForgetOptions{Reason: "retired"})
//	_, err = store.Get("deploy") // errors.Is(err, premise.ErrStale)
//
// Five rules hold throughout:
//
//  1. A citation names one version of a record, by its ref. A bare id will do
//     while the record has only ever had one content.
//  2. A version is admitted only if all its premises are valid.
//  3. A version dies once, and takes with it exactly what cites it.
//     [Store.Undelete] and [Store.Readmit] write new versions.
//  4. The log is the only input: no change exists without its audit event.
//  5. Callers see whole commits, and only those that a crash cannot take back.
//
// A [Store] is safe for concurrent use. One process owns a directory; package
// serve lets others reach it. Every error matches a [Code] under [errors.Is],
// and gives an [*Error] under [errors.As].
//
// # Common options
//
// These fields mean the same wherever they appear.
//
//   - DryRun reports what a write would do, and changes nothing.
//   - Confirm allows a write that would otherwise fail with [ErrBulkRevocation].
//   - Latest lets an id in Cites stand for its current version, even if the
//     record has had other content.
//   - Source is where a change came from, as the caller states it.
//     [Store.Revoke] can name it later.
//   - Limit is the size of a page: 100 unless it says otherwise, and at most
//     [MaxBatch]. Cursor is the Next of the page before.
//   - AsOf reads the store as it was at a [Moment].
//
// # Where to look
//
//   - Write: [Store.Put], [Store.Update], [Store.Property], [Store.Batch], [Store.Import].
//   - Read: [Store.Get], [Store.Lookup], [Store.Check], [Store.List], [Store.Search].
//   - Retract: [Store.Impact], [Store.Forget], [Store.Correct], [Store.Revoke], [Store.Erase].
//   - Repair: [Store.StaleCauses], [Store.Explain], [Store.Readmit], [Store.Undelete], [Store.ReadmitOp].
//   - Act once on the outside world: [Store.SessionOpen], [RunEffect].
//   - Audit: [Store.Trace], [Store.Events], [Store.History], [Store.Follow].
//   - Restrict: [Store.As], [Store.Scope], [Store.PolicySet], [Store.TokenCreate], [Signer].
//   - Operate: [Store.Stats], [Store.Verify], [Store.Export], [Restore], [Salvage].
package premise
