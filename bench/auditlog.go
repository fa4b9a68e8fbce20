package main

import (
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
)

// epochs is how many versions each tracked record has.
const epochs = 5

// auditLog is a store in which some tracked records were rewritten again and
// again, with other records' events in between.
type auditLog struct {
	*store
	tracked []record
	// ends has the last seq of each epoch.
	ends []uint64
}

// newAuditLog writes about so many events. The tracked records are the same in
// a log of any size.
func (t *trial) newAuditLog(events int) *auditLog {
	log := &auditLog{store: t.newStore(t.graph(), premise.Eager)}
	fresh := t.graph().arrivals(events - len(t.graph().records))
	log.tracked, fresh = fresh[:t.scaled(2000, 500)], fresh[epochs*t.scaled(2000, 500):]
	for epoch := range epochs {
		others := fresh[epoch*len(fresh)/epochs : (epoch+1)*len(fresh)/epochs]
		file := must(os.Open(t.linesFile(t.graph(), others)))
		must(log.Import(t.ctx, file, premise.ImportOptions{}))
		check(file.Close())
		for part := range slices.Chunk(log.tracked, 10) {
			t.batch(log.store, part, func(tx *premise.Store, r record) (err error) {
				if r.content = r.contentIn(epoch); epoch == 0 {
					_, err = tx.Put(t.ctx, t.graph().draft(r))
				} else {
					_, err = tx.Update(t.ctx, r.id, premise.Revision{Content: &r.content})
				}
				return err
			})
		}
		log.ends = append(log.ends, must(log.Stats(t.ctx)).AuditSeq)
	}
	t.settle(log.store)
	return log
}

const (
	trailSchema = `
CREATE TABLE events (seq INTEGER PRIMARY KEY, log_id, op_id, origin, time, type, sr_id, lane, actor, principal, details);
CREATE TABLE versions (id, born, died, ref, lane, content, PRIMARY KEY (id, born)) WITHOUT ROWID;`
	trailIndexes = `
CREATE INDEX events_by_record ON events (sr_id);
CREATE INDEX events_by_type ON events (type, lane);`
	sqlTrace = `SELECT * FROM events WHERE sr_id = ? ORDER BY seq`
	sqlPage  = `SELECT * FROM events WHERE type = ? AND lane = ? AND seq > ? ORDER BY seq LIMIT 100`
	sqlAsOf  = `SELECT content FROM versions WHERE id = ?1 AND born <= ?2 AND (died IS NULL OR died > ?2) ORDER BY born DESC LIMIT 1`
)

// sqliteTrail holds a log's events, and the versions of its tracked records.
func (t *trial) sqliteTrail(log *auditLog) *sqlite {
	db := t.newSQLite(&graph{})
	db.script(trailSchema)
	tracked := map[string]record{}
	for _, r := range log.tracked {
		tracked[r.id] = r
	}
	db.transact(func() {
		events := db.inserter("events", "seq", "log_id", "op_id", "origin", "time", "type", "sr_id", "lane", "actor", "principal", "details")
		for since := uint64(0); since < log.ends[epochs-1]; {
			for _, e := range must(log.Events(t.ctx, premise.EventOptions{SinceSeq: &since, Limit: 1000})).Events {
				since = e.Seq
				events.add(e.Seq, e.LogID, e.OpID, e.Origin, e.Timestamp.UnixNano(), e.Type, e.RecordID, e.Lane,
					e.ActorProfile, e.Principal, string(must(json.Marshal(e.Details))))
				if r, ok := tracked[e.RecordID]; ok {
					db.exec(`UPDATE versions SET died = ? WHERE id = ? AND died IS NULL`, e.Seq, r.id)
					db.exec(`INSERT INTO versions VALUES (?, ?, NULL, ?, ?, ?)`, r.id, e.Seq, e.Details.Ref, r.lane, r.contentIn(e.Details.Version-1))
				}
			}
		}
		events.flush()
		db.script(trailIndexes)
	})
	return db
}

// events reads whole events, leaving their details as JSON, and returns their seqs.
func (s *sqlite) events(query string, args ...any) (seqs []uint64) {
	rows := must(s.statement(query).Query(args...))
	defer rows.Close()
	var e premise.Event
	var time int64
	var details string
	for rows.Next() {
		check(rows.Scan(&e.Seq, &e.LogID, &e.OpID, &e.Origin, &time, &e.Type, &e.RecordID, &e.Lane, &e.ActorProfile, &e.Principal, &details))
		seqs = append(seqs, e.Seq)
	}
	check(rows.Err())
	return seqs
}
