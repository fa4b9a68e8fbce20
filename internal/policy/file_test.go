package policy

import (
	"errors"
	"testing"

	"github.com/premise/premise/internal/wire"
)

// printed returns the text of the policy that a file declares.
func printed(text string) (string, error) {
	file, err := Parse([]byte(text))
	if err == nil {
		err = file.CheckSchemas()
	}
	if err != nil {
		return "", err
	}
	declared, err := Default().Declaring(&file)
	if err != nil {
		return "", err
	}
	file = declared.File()
	return file.TOML()
}

// FuzzPolicyFile checks that a file is refused with a cause, or else is printed
// as one that declares the same.
func FuzzPolicyFile(f *testing.F) {
	f.Add("bulk_threshold = 5\n[lanes.Notes]\nschema = '{\"type\": \"object\"}'\nhome = true\n[profiles.reader]\nread = [\"notes\"]\nmay = [\"export\"]\n")
	f.Add(`{"bulk_per_hour": 0, "lanes": {"a": {"schema": {"items": {"$ref": "#"}, "pattern": "a+"}}}, "profiles": {"agent": {"write": "*"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		first, err := printed(text)
		if _, refused := errors.AsType[*wire.Error](err); refused {
			return
		}
		if second, again := printed(first); err != nil || again != nil || first != second {
			t.Fatalf("%v, %v:\n%s\nbecame\n%s", err, again, first, second)
		}
	})
}
