// Package signing lays out the bytes that a tool signs.
//
// They are a header line, then for each field that has a value:
//
//	name SP length LF value LF
//
// where length counts the value's bytes in decimal. A list repeats its field
// for each distinct item, in byte order.
package signing

import (
	"fmt"
	"slices"
	"time"
)

const header = "premise-signature-v1\n"

// Statement is what a signature vouches for. A revision has only the fields
// that its request gave; Replaces ties it to the rest.
type Statement struct {
	Op, Key, ID          string
	Replaces             string // the ref of the version that a revision follows
	Lane, Scope, Subject string
	Content              string
	Cites                []string // refs
	NoCites              bool     // a revision removes all premises
	ExpiresAt            time.Time
	NoExpiry             bool // a revision removes the expiry
	Authority            string
	Properties, Adjusts  []string
	Source               string
}

// Bytes returns the statement's canonical form.
func (s *Statement) Bytes() []byte {
	out := []byte(header)
	field := func(name string, values ...string) {
		for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
			if value != "" {
				out = fmt.Appendf(out, "%s %d\n%s\n", name, len(value), value)
			}
		}
	}
	cites, expiry := s.Cites, ""
	if s.NoCites {
		cites = []string{"none"}
	}
	if s.NoExpiry {
		expiry = "none"
	} else if !s.ExpiresAt.IsZero() {
		expiry = fmt.Sprintf("%d%09d", s.ExpiresAt.Unix(), s.ExpiresAt.Nanosecond()) // Unix nanoseconds, past 64 bits too
	}
	field("op", s.Op)
	field("key", s.Key)
	field("id", s.ID)
	field("replaces", s.Replaces)
	field("lane", s.Lane)
	field("scope", s.Scope)
	field("subject", s.Subject)
	field("content", s.Content)
	field("cites", cites...)
	field("expires_at", expiry)
	field("authority", s.Authority)
	field("properties", s.Properties...)
	field("adjusts", s.Adjusts...)
	field("source", s.Source)
	return out
}
