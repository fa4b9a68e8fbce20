package commit

// Kind is what an operation does. The numbers are part of the format.
type Kind uint8

// Facts say what a caller did. Every engine applies them, and reaches the
// same state whatever order they arrive in.
const (
	Put Kind = 1 + iota
	Update
	Undelete
	Readmit
	Forget
	Erase
	Expire
	Correct
	Retract
	Adjust
	Unadjust
	AddProperty
	RemoveProperty
	RevokeAuthority
	EraseScope
	SetPolicy
	OpenSession
	ReleaseSession
	BeginEffect
	RenewEffect
	StepEffect
	FinishEffect
	ResolveEffect
	LapseEffect
	ClaimEffect
)

// Local operations record what followed from the facts on one engine, or
// concern it alone. Other engines file their events and draw their own
// conclusions.
const (
	Invalidate Kind = firstLocal + iota
	Supersede
	Revoke
	Sync
	Admit
	Conflict
	BulkRevocation
	ImportBundle
	Reconcile
	RegisterKey
	RetireKey
	CreateToken
	RevokeToken
	Restore
	AcceptGap
	JoinMesh
	EffectConflict
	AdmitFact
)

const firstLocal = 64

var eventTypes = [256]string{
	Put:             "sr_ingested",
	Update:          "sr_updated",
	Undelete:        "sr_undeleted",
	Readmit:         "sr_readmitted",
	Forget:          "sr_deleted",
	Erase:           "sr_erased",
	Expire:          "sr_expired",
	Correct:         "correction_attached",
	Retract:         "correction_retracted",
	Adjust:          "adjustment_attached",
	Unadjust:        "property_removed",
	AddProperty:     "property_added",
	RemoveProperty:  "property_removed",
	RevokeAuthority: "authority_revoked",
	EraseScope:      "scope_erased",
	SetPolicy:       "policy_changed",
	OpenSession:     "session_opened",
	ReleaseSession:  "session_released",
	BeginEffect:     "effect_begun",
	RenewEffect:     "effect_renewed",
	StepEffect:      "effect_step",
	FinishEffect:    "effect_finished",
	ResolveEffect:   "effect_resolved",
	LapseEffect:     "effect_lapsed",
	ClaimEffect:     "effect_claimed",
	Invalidate:      "sr_invalidated",
	Supersede:       "sr_superseded",
	Revoke:          "sr_revoked",
	Sync:            "sr_synced",
	Admit:           "sr_synced",
	Conflict:        "conflict",
	BulkRevocation:  "bulk_revocation",
	ImportBundle:    "bundle_imported",
	Reconcile:       "index_repaired",
	RegisterKey:     "key_registered",
	RetireKey:       "key_retired",
	CreateToken:     "token_created",
	RevokeToken:     "token_revoked",
	Restore:         "store_restored",
	AcceptGap:       "gap_accepted",
	JoinMesh:        "mesh_joined",
	EffectConflict:  "conflict",
	AdmitFact:       "ledger_synced",
}

// EventType is the name that the audit gives the kind; "" if it is unknown.
func (k Kind) EventType() string { return eventTypes[k] }

// IsLocal reports whether only the operation's own engine applies it.
func (k Kind) IsLocal() bool { return k >= firstLocal }

// IsVersion reports whether the operation writes a version.
func (k Kind) IsVersion() bool { return k >= Put && k <= Readmit }

// IsAdmission reports whether the operation may carry the text of an earlier
// one, which came without it: a version by its Ref, or else the event in Mark.
func (k Kind) IsAdmission() bool { return k == Admit || k == AdmitFact }

// IsSet reports whether the operation is one event for each of its Members.
func (k Kind) IsSet() bool { return k == Invalidate || k == Sync }

// NamesRecord reports whether the operation's ID is that of the one record
// its event is about.
func (k Kind) NamesRecord() bool {
	return k >= Put && k <= RemoveProperty || k == Supersede || k == Revoke || k == Admit || k == Conflict
}

// IsLedger reports whether the operation concerns a session or an effect.
func (k Kind) IsLedger() bool { return k >= OpenSession && k <= ClaimEffect || k == EffectConflict }
