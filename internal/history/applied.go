package history

import (
	"errors"
	"fmt"

	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/wal"
)

// format is the version of the key space and of the encodings in it.
const format = 1

// Applied says where in the log the history stands. It is written atomically
// with the data that it describes.
type Applied struct {
	Position wal.Position
	state.Progress
}

func (a Applied) encode() []byte {
	var w codec.Writer
	w.Uint(format)
	w.Uint(uint64(a.Position))
	w.Uint(a.Seq)
	w.Uint32(a.Records)
	w.Uint32(a.Versions)
	w.Int(a.Clock)
	w.Fixed64(uint64(a.Tip))
	w.Raw(a.LogHash[:])
	return w
}

// Applied returns how much of the log this reader sees.
func (r *Reader) Applied() (Applied, error) {
	value, found, err := r.get(r.key.in(spaceMeta))
	if err != nil || !found {
		return Applied{}, r.missing(err, errors.New("it does not say how much of the log it holds"))
	}
	in := codec.NewReader(value)
	if stored := in.Uint(); stored != format {
		return Applied{}, fmt.Errorf("%s has format %d, and this release reads format %d; upgrade Premise", r.db.dir, stored, format)
	}
	a := Applied{wal.Position(in.Uint()), state.Progress{
		Seq: in.Uint(), Records: in.Uint32(), Versions: in.Uint32(), Clock: in.Int(), Tip: commit.Stream(in.Fixed64()),
	}}
	in.Fill(a.LogHash[:])
	return a, r.decoded(&in)
}

func (r *Reader) endsBefore(seq uint64) bool {
	applied, err := r.Applied()
	return err == nil && applied.Seq < seq
}
