package engine

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"errors"

	"github.com/premise/premise/internal/state"
)

// sealer ends each record of the log with a MAC of the log's hash. Later commits
// and the snapshot's signature vouch for all the rest, but after a crash nothing
// else would for the last record, and a signature is too slow to write there.
type sealer struct{ block cipher.Block }

const sealSize = aes.BlockSize

func newSealer(key ed25519.PrivateKey) sealer {
	secret := sha256.Sum256(append([]byte("premise log seal\n"), key.Seed()...))
	block, _ := aes.NewCipher(secret[:]) // fails only on a key of the wrong size
	return sealer{block}
}

// seal is the CBC-MAC of two blocks: the hash, and what no commit records.
func (s sealer) seal(unit *state.Unit) []byte {
	mac := make([]byte, sealSize)
	s.block.Encrypt(mac, unit.Progress.LogHash[:sealSize])
	var rest [sealSize]byte
	binary.BigEndian.PutUint64(rest[:], uint64(unit.Progress.Clock))
	binary.BigEndian.PutUint64(rest[8:], uint64(unit.Size()))
	subtle.XORBytes(mac, mac, rest[:])
	s.block.Encrypt(mac, mac)
	return mac
}

// record returns the parts of a unit's record in the log.
func (s sealer) record(unit *state.Unit) [][]byte { return append(unit.Parts, s.seal(unit)) }

func splitRecord(record []byte) (body, seal []byte) {
	end := max(len(record)-sealSize, 0)
	return record[:end], record[end:]
}

// replay applies a record of the log, if this engine wrote it there.
func (s sealer) replay(into *state.State, record []byte) (*state.Unit, error) {
	body, seal := splitRecord(record)
	unit, err := into.Replay(body)
	if err == nil && subtle.ConstantTimeCompare(seal, s.seal(unit)) == 0 {
		into.Undo(unit)
		return nil, errors.New("it is not what this engine wrote")
	}
	return unit, err
}
