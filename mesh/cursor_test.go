package mesh

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/link"
)

// FuzzCursorFile checks that no file skips commits that are yet to be made, and
// that what is read from one survives a save.
func FuzzCursorFile(f *testing.F) {
	store, err := premise.Open(f.TempDir(), nil)
	if err != nil {
		f.Fatal(err)
	}
	defer store.Close()
	if _, err := store.Put(f.Context(), premise.Draft{Content: "something to publish"}); err != nil {
		f.Fatal(err)
	}
	e, _ := link.EngineOf(store)
	f.Add([]byte(`{"generation":"a","published":1,"consumed":7}`))
	f.Add([]byte(`{"generation":"a","published":99,"consumed":-1}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		if err := os.WriteFile(filepath.Join(e.Dir(), cursorName), file, 0o600); err != nil {
			t.Fatal(err)
		}
		cursor := loadCursor(e)
		at := cursor.get()
		if at.Published > e.State.Graph.Visible() {
			t.Fatalf("%+v is past the log's end", at)
		}
		at.Consumed++
		cursor.consumed(at)
		if cursor.save(); loadCursor(e).get() != at {
			t.Fatalf("%+v became %+v", at, loadCursor(e).get())
		}
	})
}
