package ledger

import (
	"maps"
	"testing"
	"unicode/utf8"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/table"
)

func rowsOf(t *testing.T, tables *table.Set) map[string]string {
	rows := map[string]string{}
	for row := range tables.All() {
		key, value, err := row.Encode()
		if err != nil {
			t.Fatal(err)
		}
		rows[string(key)] = string(value)
	}
	return rows
}

// FuzzFact applies any operation to an effect under way. Whatever is accepted
// must come back from a snapshot as it was, and leave no trace when undone.
func FuzzFact(f *testing.F) {
	const begun, text = `{"session":"ses_1","attempt":1,"environment":"test","until":"9"}`, `{"key":"k","target":"t"}`
	for kind := range 256 {
		if commit.Kind(kind).IsLedger() {
			f.Add(byte(kind), begun, text)
			f.Add(byte(kind), `{"state":"FULLY_COMMITTED","verdict":"won","claims":true,"round":1}`, "paid")
		}
	}
	f.Fuzz(func(t *testing.T, kind byte, payload, content string) {
		if !utf8.ValidString(content) {
			t.Skip("refused before it reaches the ledger")
		}
		var tables, loaded table.Set
		l, reloaded, first := New(&tables), New(&loaded), commit.EventID{Stream: 1}
		apply := func(j *table.Journal, n uint64, kind commit.Kind, payload, content string) error {
			op := &commit.Op{Kind: kind, ID: "op_1", Lane: "effects", Key: commit.Token{1}, Mark: first, Payload: []byte(payload), Text: &commit.Text{Content: content}}
			_, err := l.Apply(j, &commit.Event{Header: new(commit.Header), ID: first.Plus(n), Op: op}, func(commit.Token, commit.Seen) bool { return false })
			return err
		}
		if err := apply(new(table.Journal), 0, commit.BeginEffect, begun, text); err != nil {
			t.Fatal(err)
		}
		before, journal := rowsOf(t, &tables), new(table.Journal)
		if apply(journal, 1, commit.Kind(kind), payload, content) == nil {
			for key, value := range rowsOf(t, &tables) {
				if err := loaded.Load([]byte(key), []byte(value)); err != nil {
					t.Fatal(err)
				}
			}
			if got, want := reloaded.Effect("op_1"), l.Effect("op_1"); got.State != want.State || reloaded.NextDeadline() != l.NextDeadline() || !maps.Equal(rowsOf(t, &loaded), rowsOf(t, &tables)) {
				t.Fatalf("%+v became %+v", want, got)
			}
		}
		if journal.Undo(); !maps.Equal(rowsOf(t, &tables), before) || l.NextDeadline() != 9 {
			t.Fatalf("the undo left %q", rowsOf(t, &tables))
		}
	})
}
