package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	_ "github.com/mattn/go-sqlite3"
)

// Like Premise, the one connection owns its files, which saves locking them for
// each statement. The cache holds the whole database.
const sqliteSchema = `
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA cache_size = -8000000;
PRAGMA temp_store = MEMORY;
CREATE TABLE records (num INTEGER PRIMARY KEY, id TEXT, lane TEXT, state INTEGER DEFAULT 0, op INTEGER, content TEXT);
CREATE TABLE cites (dependent INTEGER, premise INTEGER, PRIMARY KEY (dependent, premise)) WITHOUT ROWID;
CREATE TABLE audit (seq INTEGER PRIMARY KEY, record INTEGER, type TEXT, time INTEGER, actor TEXT DEFAULT 'operator');`

// The indexes are built after a load, which is quicker than keeping them up.
const sqliteIndexes = `
CREATE UNIQUE INDEX records_by_id ON records (id);
CREATE INDEX cites_by_premise ON cites (premise);
CREATE INDEX audit_by_record ON audit (record);`

// The states are 0 for valid, 1 for stale and 2 for deleted.
const (
	sqlGet        = `SELECT content FROM records WHERE id = ? AND state = 0`
	sqlDependents = `WITH RECURSIVE resting(num) AS (
		SELECT num FROM records WHERE id = ?1 UNION SELECT dependent FROM cites JOIN resting ON premise = num) `
	sqlResolve = `WITH RECURSIVE under(num) AS (
		SELECT num FROM records WHERE id = ?1 UNION SELECT premise FROM cites JOIN under ON dependent = num)
		SELECT content FROM records WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM under CROSS JOIN records USING (num) WHERE state = 2)`
)

// sqlite keeps a graph as one would in SQLite: a state flag, a table of
// citations and an audit table.
type sqlite struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	loaded   float64 // nanoseconds
	ops      int
}

// uncancellable spares the driver a goroutine for each call.
var uncancellable = context.Background()

func (t *trial) sqlite() *sqlite {
	return shared(t, t.on.name+" sqlite", func(t *trial) *sqlite { return t.newSQLite(t.graph()) })
}

func (t *trial) newSQLite(g *graph) *sqlite {
	db := must(sql.Open("sqlite3", filepath.Join(t.tempDir(), "peer.db")+"?_mutex=no"))
	t.cleanup(db.Close)
	s := &sqlite{conn: must(db.Conn(uncancellable)), prepared: map[string]*sql.Stmt{}}
	t.cleanup(s.close)
	s.script(sqliteSchema)
	agree("SQLite's journal mode", s.text("PRAGMA journal_mode"), "wal")
	agree("SQLite's synchronous", s.text("PRAGMA synchronous"), "2")
	t.as("SQLite import", func() {
		s.script("PRAGMA wal_autocheckpoint = 0") // like Premise's filing, it can wait
		s.loaded = timed(func() { s.transact(func() { s.load(g) }) })
		s.script("PRAGMA wal_checkpoint(RESTART); PRAGMA wal_autocheckpoint = 1000")
	})
	return s
}

func (s *sqlite) close() (err error) {
	for _, statement := range s.prepared {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, s.conn.Close())
}

func (s *sqlite) script(statements string) { must(s.conn.ExecContext(uncancellable, statements)) }

func (s *sqlite) statement(query string) *sql.Stmt {
	if s.prepared[query] == nil {
		s.prepared[query] = must(s.conn.PrepareContext(uncancellable, query))
	}
	return s.prepared[query]
}

func (s *sqlite) exec(query string, args ...any) sql.Result {
	return must(s.statement(query).Exec(args...))
}

// text returns a query's one value, or "" if it has no row.
func (s *sqlite) text(query string, args ...any) (value string) {
	if err := s.statement(query).QueryRow(args...).Scan(&value); !errors.Is(err, sql.ErrNoRows) {
		check(err)
	}
	return value
}

func (s *sqlite) number(query string, args ...any) (value int) {
	check(s.statement(query).QueryRow(args...).Scan(&value))
	return value
}

func (s *sqlite) transact(work func()) {
	s.exec("BEGIN")
	work()
	s.exec("COMMIT")
}

func (s *sqlite) load(g *graph) {
	records, cites := s.inserter("records", "num", "id", "lane", "content"), s.inserter("cites", "dependent", "premise")
	for i, r := range g.records {
		records.add(i, r.id, r.lane, r.content)
		for _, cited := range r.cites {
			cites.add(i, int64(cited))
		}
	}
	records.flush()
	cites.flush()
	s.exec(`INSERT INTO audit (record, type, time) SELECT num, 'sr_ingested', ? FROM records`, time.Now().UnixNano())
	s.script(sqliteIndexes)
}

// inserter puts many rows in each statement.
type inserter struct {
	*sqlite
	table   string
	columns []string
	values  []any
}

func (s *sqlite) inserter(table string, columns ...string) *inserter {
	return &inserter{sqlite: s, table: table, columns: columns}
}

func (in *inserter) add(values ...any) {
	if in.values = append(in.values, values...); len(in.values) >= 128 {
		in.flush()
	}
}

func (in *inserter) flush() {
	if len(in.values) == 0 {
		return
	}
	row := ",(?" + strings.Repeat(",?", len(in.columns)-1) + ")"
	rows := strings.Repeat(row, len(in.values)/len(in.columns))[1:]
	in.exec(fmt.Sprintf("INSERT OR IGNORE INTO %s (%s) VALUES %s", in.table, strings.Join(in.columns, ","), rows), in.values...)
	in.values = in.values[:0]
}

func (s *sqlite) content(id string) string { return s.text(sqlGet, id) }

// direct returns a Get that goes straight to the driver, past database/sql.
func (s *sqlite) direct(t *trial) func(id string) string {
	var statement driver.Stmt
	check(s.conn.Raw(func(conn any) (err error) {
		statement, err = conn.(driver.Conn).Prepare(sqlGet)
		return err
	}))
	t.cleanup(statement.Close)
	query, args, row := statement.(driver.StmtQueryContext), []driver.NamedValue{{Ordinal: 1}}, make([]driver.Value, 1)
	return func(id string) string {
		args[0].Value = id
		rows := must(query.QueryContext(uncancellable, args))
		defer rows.Close()
		if rows.Next(row) != nil {
			return ""
		}
		return row[0].(string)
	}
}

// put admits a record if its premises are valid. The caller holds a transaction.
func (s *sqlite) put(g *graph, r record) {
	num := must(s.exec(`INSERT INTO records (id, lane, content) VALUES (?, ?, ?)`, r.id, r.lane, r.content).LastInsertId())
	for _, cited := range r.cites {
		inserted := s.exec(`INSERT INTO cites SELECT ?, num FROM records WHERE id = ? AND state = 0`, num, g.records[cited].id)
		agree("valid premises", must(inserted.RowsAffected()), 1)
	}
	s.exec(`INSERT INTO audit (record, type, time) VALUES (?, 'sr_ingested', ?)`, num, time.Now().UnixNano())
}

// forget marks a cascade with its operation's number, and writes one audit row
// for the whole of it. It returns how many went stale.
func (s *sqlite) forget(id string) (invalidated int) {
	s.ops++
	s.transact(func() {
		marked := s.exec(sqlDependents+`UPDATE records SET state = 1, op = ?2 WHERE num IN resting AND state = 0`, id, s.ops)
		invalidated = int(must(marked.RowsAffected())) - 1
		s.exec(`UPDATE records SET state = 2 WHERE id = ?`, id)
		s.exec(`INSERT INTO audit (record, type, time) SELECT num, 'sr_deleted', ? FROM records WHERE id = ?`, time.Now().UnixNano(), id)
	})
	return invalidated
}

func (s *sqlite) restoreAll() {
	s.script(`UPDATE records SET state = 0, op = NULL WHERE state != 0; PRAGMA wal_checkpoint(RESTART)`)
}

func (s *sqlite) impact(id string) int {
	return s.number(sqlDependents+`SELECT count(*) - 1 FROM resting`, id)
}
