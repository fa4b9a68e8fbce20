// Package commit defines the one representation of a change. The log, the
// audit, the archive, bundles and the mesh all carry these bytes.
//
// Each run of an engine writes one hash-chained stream of commits. A commit
// holds up to [MaxOps] operations, and each operation is one audit event, or
// one per member of its set. A call with more operations spans commits, all
// but the last of them marked More.
//
//	commit   format:1  stream:8  first-event  events  prev-hash:32  call  time
//	         more:1  profile  principal  has-opening:1 [opening]  op...
//	opening  origin  public-key  parent-stream:8  parent-events  parent-hash:32
//	op       length  events  kind:1  field-mask  field...
//	entry    flags:1  withheld-mask  [token-key:16]  commit  count  text...
//	text     salt:16  content  subject  scope  signature  properties
//
// Numbers without a width are varints, and strings are length-prefixed.
//
// A commit holds no erasable text. An operation names its [Text] by hash, and
// an [Entry] carries the two together for as long as the text exists. The
// salt inside the text makes the hash useless for guessing once it is gone.
package commit
