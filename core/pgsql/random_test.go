package pgsql_test

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

var (
	expressions = flag.Int("expressions", 4000, "how many random expressions to offer the server")
	seed        = flag.Uint64("seed", 1, "the seed of the random tests")
)

// In a shape, ? stands for an expression, # for a type and @ for an operator.
var (
	leaves = strings.Fields(`i s b n f tx v c ci ok d ts tz iv j u m ms ia va p co r ip i tx v n 1 0 -2 2.50 5000000000 true NULL '1' '1' '' 'ok' '{1}' '{}'
		'2020-01-02' '1:30' now() current_date current_user`)
	typeNames = strings.Fields(`int int8 int2 numeric numeric(6,1) float4 float8 text text varchar varchar(4) char(2) bpchar name citext bool date timestamp
		timestamptz interval jsonb mood posint code int[] text[] varchar[] int8[]`)
	operators = strings.Fields(`= = <> < >= + - * / % || || ^ ~ ~~ -> ->> @> && LIKE ILIKE`)
	shapes    = strings.Split(`(? @ ?)|(? @ ?)|(? @ ?)|(? @ ?)|(?)::#|(?)::#|(?)::#|(- ?)|coalesce(?, ?)|greatest(?, ?)|nullif(?, ?)|CASE WHEN ok THEN ? ELSE ? END|`+
		`CASE ? WHEN ? THEN 1 END|(? IN (?, ?))|(? NOT IN (?, ?, ?))|(? BETWEEN ? AND ?)|(? @ ANY (?))|(? = ALL (ARRAY[?, ?]))|ARRAY[?, ?]|ARRAY[?]::#|(?)[1]|`+
		`(? IS DISTINCT FROM ?)|(? IS NULL)|(NOT ?)|(? COLLATE "C")|lower(?)|length(?)|abs(?)|round(?)|round(?, ?)|power(?, ?)|substr(?, ?)|substring(? FROM ?)|`+
		`replace(?, ?, ?)|trim(?)|concat(?, ?)|to_char(?, ?)|date_trunc(?, ?)|extract(year FROM ?)|age(?)|(? AT TIME ZONE ?)|to_jsonb(?)|array_append(?, ?)|`+
		`array_length(?, 1)|array_to_string(?, ?)|array_position(?, ?)|md5(?)|twice(?)|pad(?, ?)|text(?)|int4(?)|date(?)|make_interval(days => ?)|int4range(?, ?)|`+
		`(SELECT ?)|(? IN (SELECT ?))|(SELECT ? UNION SELECT ? LIMIT 1)|max(?) OVER ()|sum(?) OVER ()|lag(?, 1, ?) OVER ()|(VALUES (?), (?))`, "|")
)

func randomExpression(random *rand.Rand, depth int) string {
	one := func(of []string) string { return of[random.IntN(len(of))] }
	if depth == 0 || depth < 3 && random.IntN(5) < 3 {
		return one(leaves)
	}
	var text strings.Builder
	for _, c := range one(shapes) {
		switch c {
		case '?':
			text.WriteString(randomExpression(random, depth-1))
		case '#':
			text.WriteString(one(typeNames))
		case '@':
			text.WriteString(one(operators))
		default:
			text.WriteRune(c)
		}
	}
	return text.String()
}

// storeView returns a query's type, the server's text for it, and the server's text for that text. It returns nothing if
// the server refuses either.
const storeView = `
CREATE OR REPLACE FUNCTION store(query text, OUT type text, OUT printed text, OUT reprinted text) LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE 'CREATE VIEW x AS ' || query;
  SELECT format_type(atttypid, NULL), replace(pg_get_viewdef(attrelid), E'\n', ' ') INTO type, printed FROM pg_attribute WHERE attrelid = to_regclass('x');
  EXECUTE 'CREATE VIEW y AS ' || printed;
  reprinted := replace(pg_get_viewdef(to_regclass('y')), E'\n', ' ');
  RAISE 'undo';
EXCEPTION WHEN OTHERS THEN END $$;
\pset fieldsep '\t'
SET timezone = 'UTC';
`

type stored struct{ query, typ, rendered, rewritten string }

// offer returns those queries that the server accepts.
func (f *fixture) offer(queries []string) (accepted []stored) {
	quoted := make([]string, len(queries))
	for i, query := range queries {
		quoted[i] = pgsql.Literal(query)
	}
	rows := f.Query(storeView + "SELECT * FROM unnest(ARRAY[" + strings.Join(quoted, ",") + "]) q, store(q) WHERE reprinted IS NOT NULL")
	for row := range strings.SplitSeq(rows, "\n") {
		fields := strings.Split(row, "\t")
		accepted = append(accepted, stored{fields[0], fields[1], fields[2], fields[3]})
	}
	return accepted
}

func TestRandomExpressionsAgreeWithTheServer(t *testing.T) {
	t.Parallel()
	f, random := newFixture(t), rand.New(rand.NewPCG(*seed, 0))
	var queries []string
	for range *expressions {
		queries = append(queries, "SELECT "+randomExpression(random, 3)+" AS x FROM t")
	}
	site, unsure, accepted := pgsql.Site{Clause: pgsql.Query}, 0, f.offer(queries)
	for _, row := range accepted {
		query, typ, rendered, rewritten := row.query, row.typ, row.rendered, row.rewritten
		sql := f.bind(site, query)
		if sql.IsZero() {
			continue
		}
		if got := f.Catalog.OutputType(sql.Outputs[0]); !got.IsZero() && !got.SameBase(f.typ(typ)) {
			t.Errorf("%s\nis a %s, not a %s", query, typ, got.Text)
		}
		switch sql.Compare(f.bind(site, rendered)) {
		case schema.CannotTell:
			unsure++
			if testing.Verbose() {
				t.Logf("cannot tell\n%s\n%s", query, rendered)
			}
		case schema.Different:
			// Sometimes the server does not read its own text back as the same.
			if rendered == rewritten {
				t.Errorf("different:\n%s\n%s", query, rendered)
			}
		}
	}
	t.Logf("%d accepted, %d not told", len(accepted), unsure)
	if len(accepted) < len(queries)/10 || unsure > len(accepted)/50 {
		t.Error("too few were accepted, or too many not told")
	}
}

// A cast is added to a random expression. Where that leaves the form alike, what the server stores must be the same.
func TestRandomCastsAreHiddenOnlyWhereTheyChangeNothing(t *testing.T) {
	t.Parallel()
	f, random := newFixture(t), rand.New(rand.NewPCG(*seed, 1))
	var queries []string
	for range *expressions / 4 {
		if text := randomExpression(random, 3); !hidesImplicitCasts.MatchString(text) {
			queries = append(queries, "SELECT "+text+" AS x FROM t")
		}
	}
	site, original := pgsql.Site{Clause: pgsql.Query}, map[string]stored{}
	var variants []string
	for _, row := range f.offer(queries) {
		for _, token := range syntax.Tokenize(row.query).List {
			for _, typ := range typeNames {
				variant := row.query[:token.End()] + "::" + typ + row.query[token.End():]
				if !slices.Contains(leaves, token.Text) {
					break
				}
				if sql, err := f.Bind(site, variant); err == nil && sql.Same(f.bind(site, row.query)) {
					variants, original[variant] = append(variants, variant), row
				}
			}
		}
	}
	hidden := f.offer(variants)
	for _, row := range hidden {
		if was := original[row.query]; row.typ != was.typ || relabels.ReplaceAllString(row.rewritten, "") != relabels.ReplaceAllString(was.rewritten, "") {
			t.Errorf("alike:\n%s\n%s\n%s\n%s", was.query, row.query, was.rewritten, row.rewritten)
		}
	}
	t.Logf("%d hidden casts", len(hidden))
	if len(hidden) < len(queries)/10 {
		t.Error("too few casts were hidden")
	}
}

// hidesImplicitCasts matches syntax in which the server prints a cast only if it was written.
var hidesImplicitCasts = regexp.MustCompile(`VALUES|LIMIT|FROM|ZONE|THEN 1|'\{`)

// relabels matches aliases, and the casts that the server prints though they only take a length off a type.
var relabels = regexp.MustCompile(`\bn\)::numeric\b|\bn\b|\)::(text|character varying|bpchar)(\[\])?|'::(text|character varying)(\[\])?|['()]| AS ("[^"]*"|\w+)`)
