package session

import (
	"encoding/gob"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/catalog"
	"dredge/exec/cluster"
)

func init() { gob.Register(new(Site)) }

// VarSpark says when a statement's tasks go to the cluster: auto, always or never.
const VarSpark = "dredge_spark"

// A Site is all of a session that a worker needs.
type Site struct {
	Lake        catalog.Address
	Database    string
	Client      sql.Client
	Connection  uint32
	Time        time.Time
	Settings    map[string]any
	ForeignText bool
}

func (s *Session) cluster(ctx *sql.Context) *cluster.Cluster {
	when, _ := s.GetSessionVariable(ctx, VarSpark)
	c := s.Engine().Config.Cluster
	if when == "never" || when == "auto" && c.Scheduler == nil {
		return nil
	}
	if when == "always" {
		c.From = 0
	}
	site := &Site{s.Engine().Config.Address, s.GetCurrentDatabase(), s.Client(), s.ID(), ctx.QueryTime(), map[string]any{}, s.ForeignText}
	for name, value := range s.GetAllSessionVariables() {
		switch value.(type) {
		case string, int8, int64, uint64, float64:
			site.Settings[name] = value
		}
	}
	c.Site = site
	return &c
}

// Enter makes a worker's session like the one that a statement came from.
func (s *Session) Enter(ctx *sql.Context, site *Site) {
	s.SetCurrentDatabase(site.Database)
	ctx.SetQueryTime(site.Time)
	s.ForeignText = site.ForeignText
	site.Settings[VarSpark] = "never"
	own := s.GetAllSessionVariables()
	for name, value := range site.Settings {
		if own[name] != value {
			_ = s.setVariable(ctx, name, value) // one that a session cannot set is the server's own
		}
	}
}
