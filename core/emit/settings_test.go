package emit

import "testing"

func TestBackslashesCountOnlyInStrings(t *testing.T) {
	for sql, want := range map[string]bool{
		`SELECT 'a\b';`:                                    true,
		`SELECT E'a\b';`:                                   false,
		"COPY t FROM stdin;\n'a\\tb'\n\\.\n":               false,
		"COPY t FROM stdin;\nit's\n\\.\nSELECT 'a', '\\';": true,
	} {
		if got := hasPlainBackslash(sql); got != want {
			t.Errorf("%q: got %v", sql, got)
		}
	}
}
