package premise

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise/internal/audit"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// Event is one entry of the audit trail. But for Seq, it reads the same on
// every engine that has it.
type Event struct {
	Seq       uint64    `json:"seq"`
	LogID     string    `json:"log_id"`
	OpID      string    `json:"op_id"`
	Origin    string    `json:"origin_instance_id"`
	Timestamp time.Time `json:"timestamp"`
	Type      string    `json:"event_type"`
	// RecordID is empty if the event is not about one record.
	RecordID     string       `json:"sr_id,omitzero"`
	Lane         string       `json:"lane,omitzero"`
	ActorProfile string       `json:"actor_profile"`
	Principal    string       `json:"principal"`
	Source       string       `json:"source_system"`
	Target       *EventTarget `json:"target,omitzero"`
	Details      EventDetails `json:"details"`
}

// EventTarget is what an event concerns besides its record: a correction, a linked
// record, a session, an effect, a key or a token.
type EventTarget struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

// EventDetails are the fields that only some types of event have.
type EventDetails struct {
	// Ref is the version that was written or acted on.
	Ref     string `json:"ref,omitzero"`
	Version int    `json:"version,omitzero"`
	// ContentHash is salted, so it tells nothing once the text is erased.
	ContentHash    string `json:"content_hash,omitzero"`
	AuthorityLevel string `json:"authority_level,omitzero"`
	TombstoneHash  string `json:"tombstone_hash,omitzero"`
	SigningKey     string `json:"signing_key,omitzero"`
	Reason         string `json:"reason,omitzero"`
	// CauseID is the record at the root of a cascade, and CauseType what befell it.
	CauseID   string `json:"cause_id,omitzero"`
	CauseType string `json:"cause_event_type,omitzero"`
	// Property and Group are gone once the record is erased.
	Property string `json:"property,omitzero"`
	Group    string `json:"group,omitzero"`
	// Other has the fields of events about policies, keys, sessions and the like.
	Other map[string]jsontext.Value `json:",embed"`
}

// kindsByType maps each event type to the operations that are shown as it.
var kindsByType = func() map[string][]commit.Kind {
	kinds := map[string][]commit.Kind{}
	for n := range 256 {
		if kind := commit.Kind(n); kind.EventType() != "" {
			kinds[kind.EventType()] = append(kinds[kind.EventType()], kind)
		}
	}
	return kinds
}()

// EventTypes lists every type of event, in order of name.
func EventTypes() []string { return slices.Sorted(maps.Keys(kindsByType)) }

// show describes an event that the caller may see. It may move the trail on.
func (a auditor) show(e *audit.Event, into *Event) error {
	op, header := e.Op, e.Header
	*into = Event{
		Seq: e.Seq, Origin: e.Origin, Timestamp: timeOf(header.Time), Type: op.Kind.EventType(), Lane: e.Lane,
		ActorProfile: header.Actor.Profile, Principal: header.Actor.Principal, Source: op.Source, Details: EventDetails{Reason: op.Reason},
	}
	into.nameAfter(e)
	if !op.Kind.NamesRecord() && !op.Kind.IsSet() {
		return a.showGeneral(e, into)
	}
	into.RecordID = e.Name
	details := &into.Details
	switch op.Kind {
	case commit.Put, commit.Update, commit.Undelete, commit.Readmit:
		details.Version, details.AuthorityLevel, details.SigningKey = int(op.Version.Ordinal), authorityLevel(op.Version), op.Version.Key
	case commit.Invalidate:
		cause := op.Cause
		if details.CauseID, details.CauseType = Hidden, cause.Kind.EventType(); a.access.Sees(cause.Lane, cause.Scope) {
			details.CauseID, details.Reason = cause.ID, cause.Reason
		}
	case commit.Forget:
		return a.showTombstone(e.Ref, into)
	case commit.Correct:
		into.Target = &EventTarget{"correction", e.ID.Name(commit.CorrectionPrefix)}
	case commit.Retract:
		into.Target = &EventTarget{"correction", op.Mark.Name(commit.CorrectionPrefix)}
	case commit.Adjust, commit.Unadjust:
		into.Target = &EventTarget{"adjustment", a.linked(op.Link)}
	case commit.Supersede:
		into.Target = &EventTarget{"replacement", a.linked(op.Link)}
	case commit.AddProperty, commit.RemoveProperty:
		return a.showProperty(op, into)
	}
	return nil
}

func authorityLevel(v *commit.Version) string { return cmp.Or(v.Authority, "unstated") }

// nameAfter sets the ids and hash of an event, with one allocation for all.
func (e *Event) nameAfter(from *audit.Event) {
	var buffer [3*48 + 2*sha256.Size]byte
	names := from.ID.AppendName(buffer[:0], commit.EventPrefix)
	logEnd := len(names)
	names = from.Header.CallID().AppendName(names, commit.CallPrefix)
	opEnd := len(names)
	if from.Ref != (commit.Ref{}) {
		names = from.Ref.AppendName(names)
	}
	refEnd := len(names)
	if from.Op.Kind.IsVersion() {
		names = hex.AppendEncode(names, from.Op.TextHash[:])
	}
	all := string(names)
	e.LogID, e.OpID, e.Details.Ref, e.Details.ContentHash = all[:logEnd], all[logEnd:opEnd], all[opEnd:refEnd], all[refEnd:]
}

// linked is the id of a second record, as far as the caller may know it.
func (a auditor) linked(id string) string {
	if id == "" {
		return ""
	}
	return a.hideIDs(a.access, []string{id})[0]
}

// showTombstone binds a deletion to the version that it removed.
func (a auditor) showTombstone(ref commit.Ref, into *Event) error {
	head, err := a.trail.HeadNamed(into.RecordID)
	if err != nil {
		return err
	}
	writer, err := a.trail.Writer(head.Record, ref)
	if writer == nil {
		return err
	}
	details := &into.Details
	details.ContentHash = hex.EncodeToString(writer.TextHash[:])
	details.Version, details.AuthorityLevel = int(writer.Version.Ordinal), authorityLevel(writer.Version)
	sum := sha256.Sum256([]byte("tombstone\n" + into.LogID + "\n" + details.Ref + "\n" + details.ContentHash))
	details.TombstoneHash = hex.EncodeToString(sum[:])
	return nil
}

func (a auditor) showProperty(op *commit.Op, into *Event) error {
	if op.Facet == commit.Connection {
		into.Target = &EventTarget{"connection", a.linked(op.Link)}
		return nil
	}
	head, err := a.trail.HeadNamed(op.ID)
	if err != nil {
		return err
	}
	facet := op.Facet // finding the text may move the trail on
	text, err := a.trail.NoteText(head.Record, op.Realm(), into.Seq)
	switch {
	case text == nil:
	case facet == commit.Group:
		into.Details.Group = text.Content
	default:
		into.Details.Property = text.Content
	}
	return err
}

// administrative are the events whose details are what only the administer power
// may list: the policy, keys and tokens.
var administrative = []commit.Kind{commit.SetPolicy, commit.RegisterKey, commit.RetireKey, commit.CreateToken}

// showGeneral describes an event that is not about one record.
func (a auditor) showGeneral(e *audit.Event, into *Event) error {
	op, details := e.Op, &into.Details
	if op.ID != "" {
		noun, _, _ := strings.Cut(into.Type, "_")
		into.Target = &EventTarget{noun, op.ID}
	}
	if op.Kind == commit.BulkRevocation {
		details.CauseID = a.linked(op.Link)
	}
	if len(op.Payload) == 0 || slices.Contains(administrative, op.Kind) && !a.access.May(policy.Administer) {
		return nil
	}
	if json.Unmarshal(op.Payload, details) != nil { // not an object, or a field of ours with another type
		payload := jsontext.Value(slices.Clone(op.Payload))
		if !payload.IsValid() { // it would spoil the whole reply
			payload, _ = json.Marshal(op.Payload) // as base64, which cannot fail
		}
		details.Other = map[string]jsontext.Value{"payload": payload}
	}
	switch {
	case op.Kind == commit.CreateToken:
		maps.DeleteFunc(details.Other, func(name string, _ jsontext.Value) bool { return name != "profile" })
	case op.Kind == commit.RevokeAuthority:
		return a.showBounds(op.Payload, details.Other)
	case op.Kind.IsLedger():
		// These only order what engines did at the same time.
		delete(details.Other, "seen")
		delete(details.Other, "erasures")
		return a.showCites(details.Other)
	}
	return nil
}

// showBounds gives a revocation's bounds as times, like those of its request.
func (a auditor) showBounds(payload []byte, fields map[string]jsontext.Value) (err error) {
	var revocation state.Revocation
	if err := json.Unmarshal(payload, &revocation); err != nil {
		return a.trail.Damaged(err)
	}
	for name, bound := range map[string]int64{"since": revocation.Since, "until": revocation.Until} {
		if fields[name] != nil && err == nil {
			fields[name], err = json.Marshal(timeOf(bound))
		}
	}
	return err
}

// showCites spells out an effect's premises, as far as the caller may know them.
func (a auditor) showCites(fields map[string]jsontext.Value) (err error) {
	if fields["cites"] == nil {
		return nil
	}
	var refs []commit.Ref
	if err := json.Unmarshal(fields["cites"], &refs); err != nil {
		return a.trail.Damaged(err)
	}
	cites := make([]string, len(refs))
	for i, ref := range refs {
		cites[i] = ref.String()
		if head, _ := a.named(cites[i]); !a.access.SeesAll() && (head == nil || !sees(a.access, head)) {
			cites[i] = Hidden
		}
	}
	fields["cites"], err = json.Marshal(cites)
	return err
}
