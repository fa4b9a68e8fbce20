package premise

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/premise/premise/internal/archive"
	"github.com/premise/premise/internal/checkpoint"
)

// ArchiveStatus says how far the archive has followed the log.
type ArchiveStatus struct {
	Folder string `json:"folder"`
	Seq    uint64 `json:"seq"`
	// Failure says why it is falling behind.
	Failure string `json:"failure,omitzero"`
}

func (v sight) archiveStatus() *ArchiveStatus {
	status := v.engine.Archive()
	if status == nil || !v.access.SeesAll() {
		return nil
	}
	shown := &ArchiveStatus{Folder: status.Folder, Seq: status.Seq}
	if status.Failure != nil {
		shown.Failure = status.Failure.Error()
	}
	return shown
}

// VerifyArchive checks every engine's files in an archive folder, with no store:
// each hash chain and signature, and that no commit is missing or repeated. Unless
// the store was closed, only a checkpoint shows that its end was not cut off. Seq
// is that of the longest log.
func VerifyArchive(ctx context.Context, folder string, opts VerifyOptions) (Verification, error) {
	witness, err := opts.witness()
	if err != nil {
		return Verification{}, err
	}
	sets, err := archiveSets(folder)
	if err != nil {
		return Verification{}, err
	}
	var problems []string
	var longest uint64
	witnessed := sets[0]
	if witness != nil && witnessed != archive.Set(folder) {
		if witnessed = archive.SetOf(folder, witness.Origin, witness.Key); !slices.Contains(sets, witnessed) {
			problems = append(problems, fmt.Sprintf("%s, the set that the checkpoint is of, is missing", witnessed))
		}
	}
	for _, set := range sets {
		var expected *checkpoint.Checkpoint
		if set == witnessed {
			expected = witness
		}
		seq, err := set.Verify(ctx, expected)
		if fault, ok := errors.AsType[*archive.Error](err); ok {
			problems = append(problems, fault.Error())
		} else if err != nil {
			return Verification{}, AsError(err)
		}
		longest = max(longest, seq)
	}
	return verification(longest, problems...), nil
}
