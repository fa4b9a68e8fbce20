package premise_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/filescan"
)

// writeAboutAPerson fills a scope with every sort of erasable text, and returns
// that of its record, and that which only erasing the scope takes.
func (m *memory) writeAboutAPerson(scope string) (ofRecord, ofScope []string) {
	ctx, person, signer := m.t.Context(), m.Scope(scope), m.signer("tool")
	draft := must(signer.Sign(premise.Draft{
		ID: "person", Scope: scope, Content: "first-secret", Subject: "subject-secret", Properties: premise.Properties{"a:put-secret"},
	}))
	revision := must(signer.SignUpdate("person", premise.Revision{Content: new("second-secret"), IfRef: must(person.Put(ctx, draft)).Record.Ref}))
	must(person.Update(ctx, "person", revision))
	must(person.Property(ctx, premise.PropertyEdit{Action: premise.Group, IDs: []string{"person"}, Group: "group-secret"}))
	retracted := must(person.Correct(ctx, "person", premise.CorrectOptions{Text: "retracted-secret"})).Correction.ID
	must(person.Correct(ctx, "person", premise.CorrectOptions{Retract: retracted}))

	must(person.TokenCreate(ctx, premise.TokenOptions{Profile: "agent", Name: "token-secret"}))
	session := must(person.SessionOpen(ctx, premise.SessionOptions{})).Session
	begun := must(person.EffectBegin(ctx, premise.Intent{
		Session: session, Key: "key-secret", Target: "target-secret", Environment: "live", PayloadHash: "hash-secret", Cites: []string{"person"}, Latest: true,
	}))
	must(person.EffectFinish(ctx, begun.OpID, begun.Attempt, premise.Outcome{State: premise.IndeterminatePartial, Receipt: "receipt-secret"}))
	must(person.EffectResolve(ctx, begun.OpID, premise.Resolution{State: premise.FullyCommitted, Evidence: "evidence-secret"}))
	must(person.Correct(ctx, "person", premise.CorrectOptions{Text: "standing-secret"}))

	ofRecord = []string{
		"first-secret", "second-secret", "subject-secret", "put-secret", "group-secret", "retracted-secret", "standing-secret",
		string(draft.Signature.Value), string(revision.Signature.Value),
	}
	return ofRecord, []string{scope, "token-secret", "key-secret", "target-secret", "hash-secret", "receipt-secret", "evidence-secret"}
}

// tearLog leaves half a write with a text at the end of the log, and reopens.
func (m *memory) tearLog(text string) {
	must(0, m.Close())
	segments := must(filepath.Glob(filepath.Join(m.Dir(), "wal", "0*")))
	last := segments[len(segments)-1]
	must(0, os.WriteFile(last, append(must(os.ReadFile(last)), text...), 0o600))
	m.reopen()
}

func TestErasedTextIsInNoStoreArchiveOrLaterBackup(t *testing.T) {
	for name, restart := range map[string]bool{"in the log": false, "in tables": true} {
		t.Run(name, func(t *testing.T) {
			ctx, archive := t.Context(), t.TempDir()
			m := openMemory(t, &premise.Options{Archive: archive})
			m.put("bystander")
			ofRecord, ofScope := m.writeAboutAPerson("scope-secret")
			if restart {
				m.reopen()
			}
			earlier := m.bundle(premise.ExportOptions{})
			peer := openMemory(t, nil)
			peer.merge(earlier)

			requireGone := func(texts []string) {
				t.Helper()
				m.requireInFiles(false, texts...)
				m.merge(earlier)
				m.pull(peer)
				peer.pull(m)
				m.reopen() // which completes the archive
				exports := t.TempDir()
				must(0, os.WriteFile(filepath.Join(exports, "later"), m.bundle(premise.ExportOptions{}), 0o600))
				r, _ := restored(t, earlier, archive)
				for _, dir := range []string{m.Dir(), archive, exports, peer.Dir(), r.Dir()} {
					if paths := must(filescan.Find(dir, texts...)); len(paths) > 0 {
						t.Errorf("erased text is in %q", paths)
					}
					if len(must(filescan.Find(dir, "bystander"))) == 0 {
						t.Errorf("the scan cannot read %s", dir)
					}
				}
				if problems := archiveProblems(t, archive, must(m.Checkpoint(ctx))); problems != "" {
					t.Error(problems)
				}
			}
			m.requireInFiles(true, ofRecord...)
			must(m.Erase(ctx, "person", eraseAlone))
			requireGone(ofRecord)
			m.requireInFiles(true, ofScope...)
			must(m.EraseScope(ctx, "scope-secret", eraseAlone))
			requireGone(ofScope)
		})
	}
}

func TestAnErasureTakesTheTornTailsThatWereSetAside(t *testing.T) {
	m := openMemory(t, nil)
	m.put("person")
	m.tearLog("half a write with a torn-secret")
	m.requireInFiles(true, "torn-secret")
	must(m.Erase(t.Context(), "person", eraseAlone))
	m.requireInFiles(false, "torn-secret")
}
