package data

import (
	"strings"
	"testing"
)

// Since the capture, t became u, a became n and the primary key, b was dropped, and the enum's x became z.
func TestRepair(t *testing.T) {
	for _, c := range []struct{ stored, want, reason string }{
		{stored: "INSERT INTO t VALUES (1, 'b');", want: "INSERT INTO public.u (n) VALUES (1);"},
		{stored: "INSERT INTO t VALUES (1);", want: "INSERT INTO public.u VALUES (1);"},
		{stored: `insert into "t"(a,/* b */b,c)values(1,ARRAY[1,2]::text,'x'),(2,$$)$$,E'y');`, want: `insert into public.u(n, c)values(1, 'z'),(2, E'y');`},
		{stored: "INSERT INTO t (a, b) VALUES (1, 'b') ON CONFLICT (a) DO UPDATE SET b = excluded.b WHERE t.a > 0 RETURNING 1;",
			want: "INSERT INTO public.u (n) VALUES (1) ON CONFLICT (n) DO NOTHING RETURNING 1;"},
		{stored: "INSERT INTO t (a) VALUES ((SELECT max(a) FROM t));", want: "INSERT INTO public.u (n) VALUES ((SELECT max(n) FROM public.u));"},
		{stored: "INSERT INTO t SELECT 1, 'b', 'x';", want: "INSERT INTO public.u (n, c) SELECT 1, 'z';"},
		{stored: "COPY t FROM stdin;\r\n1\tb\tx\r\n\\.", want: "COPY public.u (n, c) FROM stdin;\n1\tz\n\\.\n"},
		{stored: "UPDATE t SET c = CASE WHEN a IS DISTINCT FROM 1 THEN c END, b = b || 'x' WHERE c = 'x';",
			want: "UPDATE public.u SET c = CASE WHEN n IS DISTINCT FROM 1 THEN c END WHERE c = 'z';"},
		{stored: "DELETE FROM t d WHERE d.a = length('a t');", want: "DELETE FROM public.u d WHERE d.n = length('a t');"},
		{stored: "TRUNCATE t;", want: "TRUNCATE public.u;"},
		{stored: "DELETE FROM t WHERE b = '';", reason: "column t.b was dropped"},
		{stored: "UPDATE t SET (a, b) = (1, '');", reason: "column t.b was dropped"},
		{stored: "INSERT INTO t (a, b) SELECT 1, unnest('{}'::text[]);", reason: "cannot be taken out"},
		{stored: "INSERT INTO t (a, b) VALUES (1, '') UNION VALUES (2, '');", reason: "cannot be read"},
		{stored: "INSERT INTO t (a) VALUES no rows;", reason: "cannot be read"},
		{stored: "INSERT INTO t (c) VALUES ('y');", reason: "column u.n is NOT NULL"},
		{stored: "INSERT INTO t (a, c) VALUES (1, lower('x')::e);", reason: "no plain constant"},
		{stored: "COPY t (a, b) FROM stdin WITH (FORMAT csv);\n1,b\n\\.", reason: "COPY with options"},
		{stored: "DO $$ BEGIN DELETE FROM t; END $$;", reason: "table public.t is now public.u, in a statement that cannot be rewritten"},
	} {
		stored, h := storedSample(t, c.stored)
		file, err := Parse("f", stored)
		if err != nil {
			t.Fatal(err)
		}
		plan, err := (&Set{Files: []*File{file}}).ForSnapshot(h, len(h.Entries), EmitOptions{AllowStale: true})
		if err != nil {
			t.Fatal(err)
		}
		o := plan.Outcomes[0]
		if reasons := strings.Join(o.Reasons, "; "); (c.reason == "") != (reasons == "") || !strings.Contains(reasons, c.reason) || c.reason == "" && o.body != c.want {
			t.Errorf("%s\n got: %q %s\nwant: %q %s", c.stored, o.body, reasons, c.want, c.reason)
		}
	}
}

func TestCopyBecomesInsert(t *testing.T) {
	got := withoutCopy("SELECT 1;\nCOPY t (a, b) FROM stdin;\n\\N\tit's\\t\\\\\\101\n\\.\n", false)
	if want := "SELECT 1;\nINSERT INTO t (a, b) OVERRIDING SYSTEM VALUE VALUES\n  (NULL, E'it''s\t\\\\A');\n"; got != want {
		t.Errorf("got %q", got)
	}
}
