// Package auth knows who may do what. It knows no SQL and no protocol.
//
// An Account is a user or a role, as in MySQL. The accounts are one file in the state folder, which
// a Store reads again whenever another process has replaced it. A Login names an account that a door
// has authenticated, and a Principal is what that login may do at one moment.
//
// Nothing is allowed by default: a nil Principal holds no privilege and sees no personal data.
// No privilege implies another. Only root, which is not stored, has them all.
package auth

import (
	"strings"

	"dredge/internal/fault"
)

// A Privilege is one privilege, or a set of them joined with |.
type Privilege uint64

// The privileges, in the order in which MySQL lists them. Some allow nothing in Dredge. They can
// be granted all the same, since scripts that were written for MySQL name them.
const (
	Select Privilege = 1 << iota
	Insert
	Update
	Delete
	Create
	Drop
	Reload
	Shutdown
	Process
	File
	References
	Index
	Alter
	ShowDatabases
	Super
	CreateTemporaryTables
	LockTables
	Execute
	ReplicationSlave
	ReplicationClient
	CreateView
	ShowView
	CreateRoutine
	AlterRoutine
	CreateUser
	Event
	Trigger
	CreateTablespace
	CreateRole
	DropRole
	// GrantOption lets its holder pass on the privileges above.
	GrantOption

	// From here on they are what MySQL calls dynamic: each holds for the whole lake, and has its own grant option.

	Erase
	Export
	Retention
	Tag
	BackupAdmin
	BinlogAdmin
	CloneAdmin
	ConnectionAdmin
	FlushTables
	ReplicationApplier
	ReplicationSlaveAdmin
	RoleAdmin
	SessionVariablesAdmin
	ShowRoutine
	SystemVariablesAdmin

	endOfPrivileges
)

var privilegeNames = map[Privilege]string{
	Select: "SELECT", Insert: "INSERT", Update: "UPDATE", Delete: "DELETE", Create: "CREATE", Drop: "DROP",
	Reload: "RELOAD", Shutdown: "SHUTDOWN", Process: "PROCESS", File: "FILE", References: "REFERENCES",
	Index: "INDEX", Alter: "ALTER", ShowDatabases: "SHOW DATABASES", Super: "SUPER",
	CreateTemporaryTables: "CREATE TEMPORARY TABLES", LockTables: "LOCK TABLES", Execute: "EXECUTE",
	ReplicationSlave: "REPLICATION SLAVE", ReplicationClient: "REPLICATION CLIENT",
	CreateView: "CREATE VIEW", ShowView: "SHOW VIEW", CreateRoutine: "CREATE ROUTINE", AlterRoutine: "ALTER ROUTINE",
	CreateUser: "CREATE USER", Event: "EVENT", Trigger: "TRIGGER", CreateTablespace: "CREATE TABLESPACE",
	CreateRole: "CREATE ROLE", DropRole: "DROP ROLE", GrantOption: "GRANT OPTION",
	Erase: "ERASE", Export: "EXPORT", Retention: "RETENTION", Tag: "TAG",
	BinlogAdmin: "BINLOG_ADMIN", CloneAdmin: "CLONE_ADMIN", ConnectionAdmin: "CONNECTION_ADMIN",
	ReplicationApplier: "REPLICATION_APPLIER", ReplicationSlaveAdmin: "REPLICATION_SLAVE_ADMIN",
	BackupAdmin: "BACKUP_ADMIN", FlushTables: "FLUSH_TABLES", SessionVariablesAdmin: "SESSION_VARIABLES_ADMIN", ShowRoutine: "SHOW_ROUTINE",
	RoleAdmin: "ROLE_ADMIN", SystemVariablesAdmin: "SYSTEM_VARIABLES_ADMIN",
}

// Sets of privileges.
const (
	// Every is all that there are.
	Every = endOfPrivileges - 1
	// Static are the ones that GrantOption speaks for, and Dynamic the ones that it does not.
	Static  = GrantOption - 1
	Dynamic = Every &^ (Static | GrantOption)
	// Governance are Dredge's own.
	Governance = Erase | Export | Retention | Tag

	onTables = Select | Insert | Update | Delete | Create | Drop | References | Index | Alter |
		CreateView | ShowView | Trigger | GrantOption
	onDatabases = onTables | CreateTemporaryTables | LockTables | Execute | CreateRoutine | AlterRoutine | Event
)

// PrivilegeNamed takes a name in any letter case.
func PrivilegeNamed(name string) (Privilege, error) {
	for privilege, known := range privilegeNames {
		if strings.EqualFold(known, name) {
			return privilege, nil
		}
	}
	return 0, fault.Syntax.New("there is no privilege %s", name)
}

// Each lists the privileges in a set.
func (set Privilege) Each() (each []Privilege) {
	for p := Select; p < endOfPrivileges; p <<= 1 {
		if set&p != 0 {
			each = append(each, p)
		}
	}
	return each
}

// Join spells a set with a separator between the names.
func (set Privilege) Join(separator string) string {
	var names []string
	for _, p := range set.Each() {
		names = append(names, privilegeNames[p])
	}
	return strings.Join(names, separator)
}

func (set Privilege) String() string { return set.Join(", ") }

// MarshalText stores names, so that the order of the constants is no part of the format.
func (set Privilege) MarshalText() ([]byte, error) { return []byte(set.Join(",")), nil }

// UnmarshalText is the inverse of MarshalText.
func (set *Privilege) UnmarshalText(text []byte) error {
	for name := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == ',' }) {
		p, err := PrivilegeNamed(name)
		if err != nil {
			return err
		}
		*set |= p
	}
	return nil
}

// An Object is what a privilege is held on: a table or view, a database if Table is empty, or the whole lake.
type Object struct {
	Database string `json:"database,omitempty"`
	Table    string `json:"table,omitempty"`
}

// Lake is the object that contains all others.
var Lake = Object{}

// Contains reports whether another object is this one, or within it. Names match in any letter case.
func (o Object) Contains(other Object) bool {
	if o == Lake {
		return true
	}
	return strings.EqualFold(o.Database, other.Database) && (o.Table == "" || strings.EqualFold(o.Table, other.Table))
}

func (o Object) is(other Object) bool { return o.Contains(other) && other.Contains(o) }

// Privileges returns those that can be granted on the object.
func (o Object) Privileges() Privilege {
	switch {
	case o == Lake:
		return Every
	case o.Table == "":
		return onDatabases
	}
	return onTables
}

func (o Object) String() string { return strings.TrimSuffix(o.Database+"."+o.Table, ".") }
