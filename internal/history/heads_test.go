package history

import (
	"bytes"
	"testing"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// sampleHeadRows returns a plain head, and a dead one with notes.
func sampleHeadRows() (rows [][]byte) {
	cause := &commit.Cause{Kind: commit.Correct, ID: "plan", Lane: "facts", Time: 9}
	head := index.NewHead("plan")
	head.Num, head.Ordinal, head.Since, head.Stamp, head.Traits = 3, 2, 5, 9, index.Intern(index.Traits{Lane: "facts", Scope: "ann"})
	head.Pack("take the ferry", []uint32{1, 2})
	rows = append(rows, new(headEncoder).encode(head, state.Latest, false))

	head.SetDeath(&index.Death{Seq: 5, Root: 3, Cause: cause})
	head.Extra = &index.Extra{Subject: "route", ExpiresAt: 99, Expires: 99, Notes: &index.Notes{
		Marks:      []index.Mark{{State: index.Corrected, Seq: 5, Cause: cause, Text: "there is none"}},
		Properties: []index.Property{{Value: "team:red", Lane: "facts"}},
	}}
	return append(rows, new(headEncoder).encode(head, state.Latest, false))
}

func TestAHeadDecodesAsItWasWritten(t *testing.T) {
	for i, want := range []string{"take the ferry", ""} {
		row := sampleHeadRows()[i]
		head, err := new(headDecoder).decode(row)
		if err != nil || head.ID() != "plan" || head.Cite(1) != 2 || head.Content() != want || (head.Death() == nil) != (i == 0) {
			t.Fatalf("got %+v: %v", head, err)
		}
		if again := new(headEncoder).encode(head, state.Latest, false); !bytes.Equal(again, row) {
			t.Fatalf("%x became %x", row, again)
		}
	}
}

// FuzzHead checks that whatever decodes can be read, and encoded again.
func FuzzHead(f *testing.F) {
	for _, row := range sampleHeadRows() {
		f.Add(row)
	}
	f.Fuzz(func(t *testing.T, row []byte) {
		head, err := new(headDecoder).decode(row)
		if err != nil {
			return
		}
		again, err := new(headDecoder).decode(new(headEncoder).encode(head, state.Latest, false))
		if err != nil || again.ID() != head.ID() || again.CiteCount() != head.CiteCount() || again.State(state.Latest).String() != head.State(state.Latest).String() {
			t.Fatalf("%+v became %+v: %v", head, again, err)
		}
		for i := range head.CiteCount() {
			if again.Cite(i) != head.Cite(i) {
				t.Fatalf("citation %d changed", i)
			}
		}
		if head.Death() == nil && again.Content() != head.Content() {
			t.Fatalf("%q became %q", head.Content(), again.Content())
		}
	})
}
