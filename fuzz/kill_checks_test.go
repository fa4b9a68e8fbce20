package fuzz

import (
	"strings"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/filescan"
)

// checkRecords compares every record and event with what the writers were told.
func (s *siege) checkRecords() {
	l := dialStore(s.T, s.dir)
	defer l.Close()
	records, events := s.listRecords(l), s.listEvents(l)
	for _, w := range s.writers {
		found, lastOpID := map[string]keptRecord{}, ""
		for id, record := range records {
			if strings.HasPrefix(id, w.prefix) {
				found[id] = record
			}
		}
		for _, event := range events {
			if strings.HasPrefix(event.RecordID, w.prefix) && event.Type != "bulk_revocation" {
				record := found[event.RecordID]
				record.events += eventText(event.Type, event.OpID)
				found[event.RecordID], lastOpID = record, event.OpID
			}
		}
		inFlight := w.inFlight != nil
		applied, err := w.reconcile(found, lastOpID)
		succeed(s.T, err)
		s.count("writes in flight that were whole", applied)
		s.count("writes in flight that were absent", inFlight && !applied)
	}
	l.verify(s.T)
}

func (s *siege) listRecords(l storeConn) map[string]keptRecord {
	records := map[string]keptRecord{}
	for state, count := range l.stats(s.T).Records {
		var page struct {
			Records []struct {
				ID      string `json:"id"`
				Content string `json:"content"`
			} `json:"records"`
			Next string `json:"next"`
		}
		for request := (object{"state": state, "limit": 1000}); count > 0; request["cursor"] = page.Next {
			page.Next = ""
			succeed(s.T, l.call(s.Context(), "list", request, &page))
			for _, record := range page.Records {
				if state != premise.Valid {
					record.Content = ""
				}
				records[record.ID] = keptRecord{state: state, content: record.Content}
			}
			if count -= len(page.Records); (count == 0) != (page.Next == "") {
				s.Fatalf("stats and list differ by %d %s records", count, state)
			}
		}
	}
	return records
}

// keptEvent is all that is compared of an event.
type keptEvent struct {
	Seq      int    `json:"seq"`
	Type     string `json:"event_type"`
	RecordID string `json:"sr_id"`
	OpID     string `json:"op_id"`
}

func (s *siege) listEvents(l storeConn) (events []keptEvent) {
	for last := int(l.stats(s.T).AuditSeq); len(events) < last; {
		var page struct {
			Events []keptEvent `json:"events"`
		}
		succeed(s.T, l.call(s.Context(), "feed", object{"since_seq": len(events), "limit": 1000}, &page))
		if events = append(events, page.Events...); len(page.Events) == 0 || events[len(events)-1].Seq != len(events) {
			s.Fatalf("the trail has a gap: %d events of %d, ending in %+v", len(events), last, page.Events)
		}
	}
	return events
}

func (s *siege) erasedSecrets() (secrets []string) {
	for _, w := range s.writers {
		secrets = append(secrets, w.erasedSecrets()...)
	}
	return secrets
}

func (s *siege) filesHolding(texts ...string) []string {
	if len(texts) == 0 {
		return nil
	}
	paths, err := filescan.Find(s.dir, texts...)
	succeed(s.T, err)
	return paths
}

func (s *siege) checkErasedText() {
	if secrets := s.erasedSecrets(); len(s.filesHolding(secrets...)) > 0 {
		for _, secret := range secrets {
			s.Logf("%s: %q", secret, s.filesHolding(secret))
		}
		s.Fatal("erased text is in a file")
	}
}

// unscrubbed lists the text of the erasures in flight that is still in a file.
func (s *siege) unscrubbed() (secrets []string) {
	for _, w := range s.writers {
		if w.inFlight != nil && w.inFlight.op == "erase" {
			if secret := secretOf(w.inFlight.request["id"].(string)); len(s.filesHolding(secret)) > 0 {
				secrets = append(secrets, secret)
			}
		}
	}
	return secrets
}
