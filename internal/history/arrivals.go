package history

import (
	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
)

// arrivals indexes other engines' commits by their own time, which unlike that
// of local ones does not rise with seq.
func (b *batch) arrivals(put sink) error {
	rows := map[string][]byte{}
	for _, unit := range b.units {
		for _, logged := range unit.Commits {
			if !logged.Entry.Foreign {
				continue
			}
			c, err := commit.Decode(logged.Entry.Commit)
			if err != nil {
				return err
			}
			for seq, end := logged.Seq, logged.Seq+logged.Events; seq < end; {
				next := min(end, (ChunkOf(seq)+1)*ChunkSize)
				var w codec.Writer
				w.Uint(next - seq)
				rows[string(key{}.arrival(ChunkOf(seq), c.Time).u64(seq))], seq = w, next
			}
		}
	}
	return putSorted(put, rows)
}

// Arrivals returns the low bits of the seqs in one chunk whose events another
// engine wrote between two times, both included.
func (r *Reader) Arrivals(chunk uint64, start, end int64) (*roaring.Bitmap, error) {
	events := roaring.New()
	r.key = r.key.arrival(chunk, start)
	return events, r.scan(r.key[:len(r.key)-8], r.key, func(k key, value []byte) (bool, error) {
		if int64(k[:len(k)-8].lastU64()) > end {
			return false, nil
		}
		in, first := codec.NewReader(value), k.lastU64()%ChunkSize
		events.AddRange(first, min(first+uint64(in.Uint32()), ChunkSize))
		return true, r.decoded(&in)
	})
}
