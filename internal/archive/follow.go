package archive

import (
	"context"
	"errors"
	"fmt"

	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/checkpoint"
	"github.com/premise/premise/internal/commit"
)

// Follow extends a chain by the set's commits after it, and passes each to
// visit. since is the time of the chain's last commit. It returns the set's last
// checkpoint that is not behind the chain, or nil, and whether the engine's log
// ended there. A set that skips, repeats, stops short of its seal or belongs to
// another log is an [*Error].
func (s Set) Follow(ctx context.Context, chain *checkpoint.Chain, since int64, visit func(bundle.Item) error) (end *checkpoint.Checkpoint, whole bool, err error) {
	start, seal := chain.Seq, s.seal()
	err = s.each(since, func(block *Block) error {
		switch {
		case end == nil && block.End.Seq < start:
			return nil
		case block.After > chain.Seq:
			return badBlock{fmt.Errorf("the events from seq %d to %d are missing", chain.Seq+1, block.After)}
		case end != nil && block.After < chain.Seq:
			return badBlock{fmt.Errorf("the events from seq %d on are repeated", block.After+1)}
		case end != nil && (!end.Key.Equal(block.End.Key) || end.Origin != block.End.Origin):
			return badBlock{fmt.Errorf("the events from seq %d on are signed by another key", block.After+1)}
		}
		known := block.After
		for _, item := range block.Items {
			if known < start {
				c, err := commit.Decode(item.Commit)
				if err != nil {
					return badBlock{err}
				}
				known += c.Events
				continue
			}
			if err := chain.Add(&item.Entry); err != nil {
				return badBlock{err}
			}
			if err := visit(item); err != nil {
				return err
			}
		}
		if end = &block.End; !chain.IsAt(end) {
			return badBlock{fmt.Errorf("its log up to seq %d is another than the one before it", end.Seq)}
		}
		return ctx.Err()
	})
	switch {
	case err != nil || seal == nil:
		return end, false, err
	case seal.Seq > chain.Seq:
		return end, false, &Error{string(s), fmt.Errorf("it has lost the events from seq %d to %d, where the store was closed; "+
			"to use it without them, and any forget among them, remove its file %q", chain.Seq+1, seal.Seq, sealFile)}
	}
	return end, end != nil && seal.Key.Equal(end.Key) && chain.IsAt(seal), nil
}

// Verify checks a whole set, against a checkpoint unless that is nil, and
// returns its last seq. What is wrong with it is an [*Error].
func (s Set) Verify(ctx context.Context, witness *checkpoint.Checkpoint) (uint64, error) {
	var chain checkpoint.Chain
	chain.Expect(witness)
	end, _, err := s.Follow(ctx, &chain, 0, func(bundle.Item) error { return nil })
	switch {
	case err != nil:
		return chain.Seq, err
	case end == nil:
		err = errors.New("it holds no whole block")
	default:
		err = chain.Vouches(end)
	}
	if err != nil {
		return chain.Seq, &Error{string(s), err}
	}
	return chain.Seq, nil
}

// Continuing finds the set in a folder that goes on from a bundle's checkpoint.
// It must have the same signer, unless the folder is the set itself.
func Continuing(folder string, from *checkpoint.Checkpoint) (Set, error) {
	sets, err := Sets(folder)
	if err != nil || len(sets) == 1 && sets[0] == Set(folder) {
		return Set(folder), err
	}
	var latest Set
	var latestTime int64
	own := SetOf(folder, from.Origin, from.Key)
	for _, set := range sets {
		if set.Origin() != from.Origin {
			continue
		}
		last, err := set.Last()
		if err != nil {
			return "", err
		}
		if last != nil && (latest == "" || last.Last().Time > latestTime) {
			if latest, latestTime = set, last.Last().Time; set == own && !from.Key.Equal(last.End.Key) {
				return "", &Error{string(set), errors.New("it is not signed by the key that signed the bundle")}
			}
		}
	}
	switch latest {
	case own:
		return own, nil
	case "":
		return "", &Error{folder, fmt.Errorf("it holds no commits of %s", from.Origin)}
	default:
		return "", &Error{string(latest), errors.New("it has the engine's latest commits, but another key than the bundle, " +
			"as after a restore; use a bundle made under that key, or give the folder of the set that you trust")}
	}
}
