package serve

import (
	"context"

	"github.com/premise/premise"
)

// SessionOpenRequest is the request of [SessionOpen].
type SessionOpenRequest = premise.SessionOptions

// SessionOpen starts an agent's session.
var SessionOpen = define(Operation{
	Name: "session_open",
	Description: "Start a session, in which effects can begin. The reply lists the effects of earlier sessions that are " +
		"in flight or unresolved: deal with those first.",
	Writes: true, pipelined: true,
	fields: map[string]string{
		"name":    "A name for people to know the session by.",
		"resumes": "The id of a session whose agent is gone. Its effects in flight become indeterminate at once, and block this session until they are resolved.",
	},
}, func(ctx context.Context, store *premise.Store, r SessionOpenRequest) (premise.OpenedSession, error) {
	return store.SessionOpen(ctx, r)
})

// SessionRequest is the request of [SessionManifest] and [SessionRelease].
type SessionRequest struct {
	Session string `json:"session"`
}

// ManifestReply is the reply of [SessionManifest] and [SessionRelease].
type ManifestReply struct {
	Manifest premise.Manifest `json:"manifest"`
}

// SessionManifest shows what a session has done.
var SessionManifest = define(Operation{
	Name:        "session_manifest",
	Description: "List a session's effects in the order begun, with digests, and say whether any needs reconciling.",
	fields:      effectFields,
}, func(ctx context.Context, store *premise.Store, r SessionRequest) (ManifestReply, error) {
	manifest, err := store.SessionManifest(ctx, r.Session)
	return ManifestReply{manifest}, err
})

// SessionRelease closes a session that has no loose ends.
var SessionRelease = define(Operation{
	Name: "session_release",
	Description: "Close a session and return its final manifest. It is refused as unresolved while any effect of the " +
		"session is in flight, indeterminate or committed with no key.",
	Writes: true, pipelined: true, fields: effectFields,
}, func(ctx context.Context, store *premise.Store, r SessionRequest) (ManifestReply, error) {
	manifest, err := store.SessionRelease(ctx, r.Session)
	return ManifestReply{manifest}, err
})
