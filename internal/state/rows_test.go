package state

import (
	"fmt"
	"testing"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/table"
)

func encodedRows(t testing.TB, tables *table.Set) map[string]string {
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

// FuzzTableRow checks that a row of any table is refused, or else can be stored
// and loaded again.
func FuzzTableRow(f *testing.F) {
	sample, _ := writeSampleLog(f)
	for key, value := range encodedRows(f, &sample.Tables) {
		f.Add(key, value)
	}
	f.Add("effects\x00\"op_1\"", fmt.Sprintf(`{"id":"op_1","lane":"effects","facts":[{"kind":%d,"session":"s","attempt":1,"until":"9"}]}`, commit.BeginEffect))
	for _, name := range []string{"effects", "sessions"} {
		f.Add(name+"\x00\"a\"", "null")
		f.Add(name+"\x00\"a\"", `{"facts":[null]}`)
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		s := blankState()
		if s.Tables.Load([]byte(key), []byte(value)) != nil {
			return
		}
		for key, value := range encodedRows(t, &s.Tables) {
			if err := blankState().Tables.Load([]byte(key), []byte(value)); err != nil {
				t.Fatalf("%q was stored as %s: %v", key, value, err)
			}
		}
	})
}
