package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-memdb"
	"go.etcd.io/bbolt"
)

// These peers look an id up and validate nothing.

// bareMap holds its own copies of the ids, as any store would.
func (t *trial) bareMap() map[string]string {
	return shared(t, t.on.name+" map", func(t *trial) map[string]string {
		contents := make(map[string]string, len(t.graph().records))
		for _, r := range t.graph().records {
			contents[strings.Clone(r.id)] = r.content
		}
		return contents
	})
}

func (t *trial) newBolt(g *graph) (get func(id string) string) {
	db := must(bbolt.Open(filepath.Join(t.tempDir(), "peer.db"), 0o600, nil))
	t.cleanup(db.Close)
	name := []byte("records")
	sorted := slices.SortedFunc(slices.Values(g.records), func(a, b record) int { return strings.Compare(a.id, b.id) })
	for part := range slices.Chunk(sorted, 100_000) {
		check(db.Update(func(tx *bbolt.Tx) error {
			bucket := must(tx.CreateBucketIfNotExists(name))
			bucket.FillPercent = 1
			for _, r := range part {
				check(bucket.Put([]byte(r.id), []byte(r.content)))
			}
			return nil
		}))
	}
	// A transaction for each read is what it takes to see the latest write.
	return func(id string) string {
		tx := must(db.Begin(false))
		content := string(tx.Bucket(name).Get([]byte(id)))
		check(tx.Rollback())
		return content
	}
}

func newMemDB(g *graph) (get func(id string) string) {
	type entry struct{ ID, Content string }
	db := must(memdb.NewMemDB(&memdb.DBSchema{Tables: map[string]*memdb.TableSchema{"records": {
		Name:    "records",
		Indexes: map[string]*memdb.IndexSchema{"id": {Name: "id", Unique: true, Indexer: &memdb.StringFieldIndex{Field: "ID"}}},
	}}}))
	tx := db.Txn(true)
	for _, r := range g.records {
		check(tx.Insert("records", &entry{r.id, r.content}))
	}
	tx.Commit()
	return func(id string) string {
		if found, ok := must(db.Txn(false).First("records", "id", id)).(*entry); ok {
			return found.Content
		}
		return ""
	}
}
