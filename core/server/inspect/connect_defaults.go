package inspect

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/text"
)

// resultSettings are those that change what a query gives.
var resultSettings = []string{
	"timezone", "datestyle", "intervalstyle", "timezone_abbreviations", "search_path", "bytea_output", "xmlbinary", "xmloption",
	"lc_monetary", "lc_numeric", "lc_time", "default_text_search_config", "array_nulls", "transform_null_equals", "quote_all_identifiers",
}

// A setting in the options parameter is -c name=value or --name=value, in which a backslash escapes a space.
var optionSetting = text.Pattern(`(?:^|\s)(?:-c\s*|--)([\w.-]+)=(?:\\.|\S)*`)

// ConnectWithoutCallerSettings is Connect for work whose results must not depend on who runs it. It
// leaves out any time zone, and those settings of PGOPTIONS that change what a query gives.
func ConnectWithoutCallerSettings(ctx context.Context, connection string) (*pgx.Conn, error) {
	config, err := Configure(connection)
	if err != nil {
		return nil, err
	}
	params, unwanted := config.RuntimeParams, []string{"timezone"}
	for name := range params {
		if strings.EqualFold(name, "timezone") {
			delete(params, name)
		}
	}
	if params["options"] == os.Getenv("PGOPTIONS") {
		unwanted = resultSettings
	}
	params["options"] = optionSetting().ReplaceAllStringFunc(params["options"], func(option string) string {
		name := strings.ToLower(strings.ReplaceAll(optionSetting().FindStringSubmatch(option)[1], "-", "_"))
		if slices.Contains(unwanted, name) {
			return ""
		}
		return option
	})
	if strings.TrimSpace(params["options"]) == "" {
		delete(params, "options")
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, connectRefusal(ctx, config, err)
	}
	return conn, nil
}
