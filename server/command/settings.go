package command

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta/vacuum"
	"dredge/server/auth"
	"dredge/server/dialect"
)

// harmlessSettings tune Spark's speed and memory, or the sizes of its files, and change no row.
var harmlessSettings = regexp.MustCompile(`^spark\.(` +
	`(executor|driver|memory|shuffle|dynamicallocation|speculation|task|network|scheduler|ui|app|default|io|rdd|kryo\w*)(\.|$)|serializer$|` +
	`sql\.(adaptive|shuffle|codegen|cbo|execution|inmemorycolumnarstorage|statistics|join|optimizer|exchange)\.|` +
	`sql\.(autobroadcastjointhreshold|broadcasttimeout)$|` +
	`sql\.files\.(maxpartitionbytes|opencostinbytes|minpartitionnum|maxpartitionnum|maxrecordsperfile)$|` +
	`sql\.parquet\.(filterpushdown|enablevectorizedreader|compression\.codec)$|` +
	`databricks\.(io\.cache|adaptive|optimizer|photon|delta\.(optimize|optimizewrite|autocompact|vacuum\.(paralleldelete|logging)))\.|` +
	`databricks\.delta\.(merge\.(repartitionbeforewrite\.enabled|enablelowshuffle)|stats\.skipping)$)`)

// fixedSettings have the one value that describes what Dredge does.
var fixedSettings = map[string]string{
	"spark.sql.sources.partitionoverwritemode":                 "static",
	"spark.databricks.delta.schema.automerge.enabled":          "false",
	"spark.sql.casesensitive":                                  "false",
	"spark.sql.files.ignorecorruptfiles":                       "false",
	"spark.sql.files.ignoremissingfiles":                       "false",
	"spark.sql.sources.default":                                "delta",
	"spark.sql.parquet.datetimerebasemodeinwrite":              "corrected",
	"spark.sql.parquet.int96rebasemodeinwrite":                 "corrected",
	"spark.databricks.delta.formatcheck.enabled":               "true",
	"spark.databricks.delta.delete.deletionvectors.persistent": "false",
}

// setSpark honours a setting or refuses it. It takes one that it does not know to change results.
func (r *runner) setSpark(s *dialect.SetSpark) error {
	switch name := strings.ToLower(s.Name); {
	case name == strings.ToLower(vacuum.UncheckedSetting):
		if !strings.EqualFold(s.Value, "true") && !strings.EqualFold(s.Value, "false") {
			return fault.Invalid.New("%s must be true or false", vacuum.UncheckedSetting)
		}
	case name == "spark.sql.session.timezone":
		if err := r.SetSessionVariable(r.ctx, "time_zone", s.Value); err != nil {
			return err
		}
	case fixedSettings[name] != "":
		if !strings.EqualFold(s.Value, fixedSettings[name]) {
			return fault.Setting.New("%s can only be %s, since Dredge would not honour another value", s.Name, fixedSettings[name])
		}
	case !harmlessSettings.MatchString(name):
		return fault.Setting.New("%s cannot be set, since it may change results and Dredge would not honour it", s.Name)
	}
	r.Spark[strings.ToLower(s.Name)] = s.Value
	return nil
}

func (r *runner) showSpark(s *dialect.SetSpark) error {
	r.emit(s.Name, column.NullIfZero(r.Spark[strings.ToLower(s.Name)]))
	return nil
}

// kill lets users end their own statements, as the mysql client does on Ctrl-C. GMS lets only administrators.
func (r *runner) kill(k *dialect.Kill) error {
	text, err := r.constant(k.Connection)
	if err != nil {
		return err
	}
	id, _ := strconv.ParseUint(text, 10, 32)
	processes := r.ctx.ProcessList.Processes()
	at := slices.IndexFunc(processes, func(p sql.Process) bool { return p.Connection == uint32(id) })
	if at < 0 {
		return mysql.NewSQLError(mysql.ERNoSuchThread, "", "Unknown thread id: %d", id)
	}
	if processes[at].User != r.Client().User && !r.Principal().Has(anyOnLake(auth.Super|auth.ConnectionAdmin)) {
		return mysql.NewSQLError(mysql.ERKillDenied, "", "You are not owner of thread %d", id)
	}
	if r.ctx.ProcessList.Kill(uint32(id)); k.QueryOnly {
		return nil
	}
	return r.ctx.KillConnection(uint32(id))
}
