package platform

import "slices"

// Extension is what a well-known extension does beyond adding members to the schema that it is installed in.
type Extension struct {
	// Requires are what CASCADE installs first.
	Requires []string
	// Home is the only schema that it can be installed in, if it has one. PostgreSQL makes that where it is missing.
	Home string
	// Schemas are others that it makes, and Tables those that it puts in its own, each with its primary key.
	Schemas []string
	Tables  map[string]string
}

var postgis = []string{"postgis"}

// Extensions are by name.
var Extensions = map[string]Extension{
	"earthdistance":          {Requires: []string{"cube"}},
	"pgjwt":                  {Requires: []string{"pgcrypto"}},
	"vectorscale":            {Requires: []string{"vector"}},
	"postgis":                {Tables: map[string]string{"spatial_ref_sys": "srid"}},
	"postgis_raster":         {Requires: postgis},
	"postgis_sfcgal":         {Requires: postgis},
	"pgrouting":              {Requires: postgis},
	"postgis_topology":       {Requires: postgis, Home: "topology"},
	"postgis_tiger_geocoder": {Requires: []string{"postgis", "fuzzystrmatch"}, Home: "tiger", Schemas: []string{"tiger_data"}},
	"pg_partman":             {Tables: map[string]string{"part_config": "parent_table", "part_config_sub": "sub_parent"}},
	"pg_cron":                {Home: "pg_catalog", Schemas: []string{"cron"}},
	"adminpack":              {Home: "pg_catalog"},
	"plpython3u":             {Home: "pg_catalog"},
	"plperl":                 {Home: "pg_catalog"},
	"plperlu":                {Home: "pg_catalog"},
	"pltcl":                  {Home: "pg_catalog"},
	"plv8":                   {Home: "pg_catalog"},
	"citus":                  {Home: "pg_catalog", Schemas: []string{"citus", "citus_internal"}},
	"pg_net":                 {Schemas: []string{"net"}},
	"pg_graphql":             {Home: "graphql"},
	"pgsodium":               {Home: "pgsodium", Schemas: []string{"pgsodium_masks"}},
	"supabase_vault":         {Home: "vault"},
	"pgmq":                   {Home: "pgmq"},
	"pg_tle":                 {Home: "pgtle"},
	"anon":                   {Schemas: []string{"anon"}},
	"timescaledb":            {Schemas: []string{"_timescaledb_internal", "_timescaledb_catalog", "_timescaledb_config", "timescaledb_information"}},
}

// Makes reports whether installing the extension makes a schema.
func (x Extension) Makes(schema string) bool {
	return schema != "" && (x.Home == schema || slices.Contains(x.Schemas, schema))
}

// MakerOf returns the extension that makes a schema, or "".
func MakerOf(schema string) string {
	for name, x := range Extensions {
		if x.Makes(schema) && schema != "pg_catalog" {
			return name
		}
	}
	return ""
}

// ddlFunctions are those of well-known extensions that change the schema.
var ddlFunctions = []string{
	"addgeometrycolumn", "dropgeometrycolumn", "dropgeometrytable", "updategeometrysrid", "populate_geometry_columns",
	"addrasterconstraints", "droprasterconstraints", "addoverviewconstraints", "updaterastersrid", "st_createoverview",
	"createtopology", "droptopology", "copytopology", "renametopology", "addtopogeometrycolumn", "droptopogeometrycolumn",
	"pgr_createtopology", "pgr_createverticestable", "pgr_nodenetwork",
	"create_hypertable", "create_distributed_hypertable", "add_dimension",
	"create_parent", "create_partition", "create_sub_parent", "create_sub_partition", "create_partition_time", "create_partition_id",
	"run_maintenance", "run_maintenance_proc", "partition_data_time", "partition_data_id", "partition_data_proc", "partition_gap_fill",
	"undo_partition", "undo_partition_proc", "drop_partition_time", "drop_partition_id", "apply_constraints", "drop_constraints",
	"reapply_constraints_proc", "reapply_privileges", "create_range_partitions", "create_hash_partitions", "create_time_partitions",
}

// RunsDDL reports whether a function's name is that of an extension's which changes the schema.
func RunsDDL(function string) bool { return slices.Contains(ddlFunctions, function) }

// PrimaryKeyOf returns the key column of a table that is provided, as far as it is known. Most tables have id.
func PrimaryKeyOf(table string) string {
	for _, x := range Extensions {
		if key := x.Tables[table]; key != "" {
			return key
		}
	}
	return "id"
}
