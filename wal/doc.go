// Package wal is a crash-safe log with group commit, written through
// tidwall/wal. A record of any size is whole or absent after a crash, and
// present once [Log.Wait] has returned nil for it. The caller must hold a lock
// on the directory.
//
// It is a part of the engine, and its API may change in any release. Programs
// use package premise.
//
// # Files
//
//	00000000000000000001   a segment, named by the index of its first entry
//	MARK                   what the log is known to hold
//	torn-POSITION-N        bytes that recovery cut off, kept until the next Purge
//
// # Format
//
// A segment is a run of entries. Each is synced before the next is written, so
// only the last can be torn. While the log is open, its last segment ends in
// zeros for later entries to overwrite. Fixed-size integers are little-endian.
//
//	+----------------+-------+----------+---------+------------+--------+------+
//	| length uvarint | crc 4 | log id 8 | index 8 | position 8 | kind 1 | body |
//	+----------------+-------+----------+---------+------------+--------+------+
//
// The length is tidwall/wal's and counts what follows it. The CRC-32C covers
// the length and everything after the CRC. The log id is random, so a record's
// content cannot pass for an entry. The position is that of the first record
// with bytes in the body.
//
//	kind      body
//	1 group   whole records, each a uvarint size and its bytes
//	2 first   the uvarint size of a record too big for one entry, and its start
//	3 middle  more of that record
//	4 last    the rest of it
//
// MARK is replaced atomically at each roll, trim, recovery and close.
//
//	+---------+----------+-----------------+----------------+--------+--------+-------+
//	| magic 8 | log id 8 | first segment 8 | last segment 8 | base 8 | high 8 | crc 4 |
//	+---------+----------+-----------------+----------------+--------+--------+-------+
//
// Records through base have been given up. Records through high, the
// high-water mark, were durable.
//
// The witness, a file of the caller's choosing, is overwritten after each fsync
// and before any Wait returns. It is not synced, so a power loss may leave it
// behind, or garbled; it is then ignored.
//
//	+---------------+----------+-------+
//	| last synced 8 | closed 1 | crc 4 |
//	+---------------+----------+-------+
//
// # Recovery
//
//	found                                            outcome
//	a clean log                                      replay
//	only zeros after the last entry                  cut
//	a last entry cut short or garbled                set aside, cut
//	a big record without its last entry              set aside, cut
//	segments before the first, temporary files       remove
//	an unfinished creation, with create set          start afresh
//	a bad entry before a good one                    refuse
//	a bad entry in any segment but the last          refuse
//	an entry out of order, or from another log       refuse
//	a missing first, middle or last segment          refuse
//	an end before the high-water mark                refuse
//	an end before the witness                        refuse
//	an end before the snapshot                       refuse
//	a base after the snapshot                        refuse
//	a missing or garbled MARK                        refuse
//	a .START or .END file, which tidwall/wal obeys   refuse
//
// A refusal is a [*DamageError] and changes no file. One kind of damage cannot
// be told from a crash: the loss of the last segment's end, past both the
// high-water mark and the witness. [Gather] reads what is left of a refused log.
package wal
