package ingest

import (
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// Report is all that an import did besides its ops and data.
type Report struct {
	Advisories []diag.Advisory
	// Elsewhere names, by schema, the objects that Options.Only left out.
	Elsewhere map[string][]string
}

// topic is one kind of note or warning. Its advisory lists the cases.
type topic struct {
	level      diag.Level
	code       diag.Code
	says, hint string
}

var (
	noEffect     = &topic{diag.LevelNote, "import-no-effect", "not recorded, because they change neither schema nor rows", ""}
	ofCluster    = &topic{diag.LevelNote, "import-cluster-object", "not recorded, because they belong to the cluster", "make them on each server before its scripts run"}
	assumed      = &topic{diag.LevelNote, "import-schema-assumed", "schemas that the source uses and does not create are created", ""}
	onPlatform   = &topic{diag.LevelNote, "import-platform", "what the platform provides is referred to and not managed", "retrofit op add SetPlatform takes this back"}
	providedLeft = &topic{diag.LevelNote, "import-provided", "not imported, because they are provided", "--schema imports a schema all the same"}
	ofRunner     = &topic{diag.LevelNote, "import-runner-table", "statements on a migration runner's own tables are passed over", ""}
	runnersKept  = &topic{diag.LevelNote, "import-runner-table", "kept as written, to run where the migration runner has not made its table", ""}
	notRecorded  = &topic{diag.LevelWarning, "import-not-recorded", "not recorded, because no op holds it", ""}
	neverEnded   = &topic{diag.LevelWarning, "import-open-transaction", "recorded as committed, though psql would roll back these transactions that never end", "add COMMIT, and see that the file is whole"}
	ofMembers    = &topic{diag.LevelNote, "import-extension-member", "kept as written, because they are on objects of an extension, a platform or PostgreSQL itself", ""}
	ownerRevoked = &topic{diag.LevelNote, "import-owner-privileges", "not recorded, because an owner is taken to hold every privilege", ""}
	secretLeft   = &topic{diag.LevelWarning, "import-password-left-out", "passwords are kept out of the oplog", "set them on each server with ALTER ROLE or ALTER USER MAPPING"}
	grantorLeft  = &topic{diag.LevelWarning, "import-grantor", "recorded as the owner's grants, though another role gave them", "a later REVOKE … CASCADE from that role will not reach them"}
	defaultTaken = &topic{diag.LevelNote, "import-session-default", "later sessions are taken to start with what ALTER DATABASE or ALTER ROLE sets", ""}
	defaultLeft  = &topic{diag.LevelWarning, "import-session-default", "later files are read without these settings of a database or role, which may not hold for them", "if they do hold, SET them in those files"}
	inherited    = &topic{diag.LevelNote, "import-session-kept", "the runner keeps its connection, so these settings hold in later files", "a database that got those files in a later run may differ: check it with drift --check"}
	roleKept     = &topic{diag.LevelNote, "import-role", "some statements run under SET ROLE, as in the source", "whoever runs the scripts must be a member of each"}
	roleLeft     = &topic{diag.LevelNote, "import-role", "changes to rows run as whoever runs the scripts, since nothing in them depends on the source's role", ""}
	indexesNamed = &topic{diag.LevelWarning, "import-not-recorded", "the server may name these indexes of partitions after their columns' former names", "drift on the database records the names that they have"}
	observed     = &topic{diag.LevelNote, "import-observed", "run on a throwaway server, and recorded with their effects", ""}
)

// OtherSchemas is the code of the warning that objects of other schemas were left out.
const OtherSchemas diag.Code = "import-other-schemas"

const allSchemasHint = "--all-schemas takes every schema of the source"

type remark struct {
	*topic
	place diag.Place
	cases []string
}

type remarks []remark

func (im *importer) remark(about *topic, what string) {
	if about == providedLeft && im.Compared {
		return
	}
	// The statement's text stays out of the place: it may hold a password.
	im.remarkAt(diag.Place{File: im.file, Line: im.Line}, about, what)
}

func (im *importer) remarkAt(place diag.Place, about *topic, what string) {
	at := slices.IndexFunc(im.remarks, func(r remark) bool { return r.topic == about })
	if at < 0 {
		at, im.remarks = len(im.remarks), append(im.remarks, remark{topic: about, place: place})
	}
	im.remarks[at].cases = append(im.remarks[at].cases, what)
}

func (im *importer) report() *Report {
	report := &Report{Elsewhere: map[string][]string{}}
	for _, r := range im.remarks {
		report.Advisories = append(report.Advisories,
			diag.Advisory{Level: r.level, Code: r.code, Message: r.says + ": " + text.Some(r.cases), Place: r.place, Hint: r.hint})
	}
	for _, home := range slices.Sorted(maps.Keys(im.outside)) {
		names := slices.Sorted(maps.Keys(im.outside[home]))
		if im.Expected != nil && len(names) > 0 {
			names = slices.DeleteFunc(names, func(name string) bool { return im.Expected(home, name) })
			if len(names) == 0 {
				continue
			}
		}
		report.Elsewhere[home] = names
		advisory := diag.Warn(OtherSchemas, "schema %s is left out", home)
		if len(names) > 0 {
			advisory.Message += ", with " + text.Count(len(names), "object") + ": " + text.Some(names)
		}
		report.Advisories = append(report.Advisories, advisory.WithHint(allSchemasHint))
	}
	return report
}

// verb names the statement by its first words, which hold no constant.
func (im *importer) verb() string {
	end := 1
	for end < 3 && im.ts.Get(end).IsName() {
		end = im.ts.NameEnd(end)
	}
	return strings.Join(strings.Fields(im.ts.Cut(0, end)), " ")
}

func (im *importer) leaveToCluster() {
	im.isSkipped = !im.isNested
	what := im.verb()
	if im.ts.Get(0).IsAny("grant", "revoke", "comment") {
		what = strings.Join(strings.Fields(im.ts.Cut(0, im.ts.Until(0, "is", "with"))), " ")
	}
	im.remark(ofCluster, what)
}
