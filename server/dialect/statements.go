package dialect

import (
	"dredge/lakefmt/schema"
	"dredge/privacy/location"
)

// Text is a piece of a statement in MySQL's syntax. Its parameters are spelled
// :v1, :v2 and so on, so pieces can be put together in any order.
type Text = string

// A Statement is one of the types in this file.
type Statement any

// A Name names a table. With the database "delta" or "parquet", Table is a path.
type Name struct{ Database, Table string }

// Text spells the name for a query.
func (n Name) Text() Text {
	if n.Database == "" {
		return QuoteName(n.Table)
	}
	return QuoteName(n.Database) + "." + QuoteName(n.Table)
}

// An AsOf chooses a version of a table. With neither part it is the latest.
type AsOf struct{ Version, Timestamp Text }

// An Assignment gives a value to a column. An empty Value is DEFAULT.
type Assignment struct {
	// Column has any table name before it and any struct fields after it.
	Column []string
	Value  Text
}

// Change is DELETE, if Set is nil, or UPDATE.
type Change struct {
	With Text
	// Target is the name or alias, in From, of the table to delete from. If
	// empty it is the first, or the one whose columns are assigned.
	Target      string
	From, Where Text
	Set         []Assignment
}

// A MergeCase says which rows a clause of a MERGE is for.
type MergeCase int

// The cases.
const (
	Matched MergeCase = iota
	NotMatched
	NotMatchedBySource
)

// A MergeClause deletes if it has neither Star nor Set.
type MergeClause struct {
	Case      MergeCase
	Condition Text
	Star      bool
	// Set has no column names for an INSERT without a column list.
	Set []Assignment
}

// Merge is MERGE INTO.
type Merge struct {
	With, Target, Source, On Text
	Clauses                  []MergeClause
}

// A Literal is a value of an INSERT. Most are plain, and need no binding.
type Literal struct {
	Kind  LiteralKind
	Value string
}

// A LiteralKind says how to read a Literal's Value.
type LiteralKind uint8

// The kinds.
const (
	Expression LiteralKind = iota // Value is Text
	String
	Number
	Parameter // Value is its name, such as v1
	Null
	Default
)

// Insert is INSERT INTO and INSERT OVERWRITE.
type Insert struct {
	Table     Name
	Overwrite bool
	// Partition holds the values of a PARTITION clause.
	Partition []Assignment
	// PartitionNames are all the columns of that clause, also those without a value.
	PartitionNames []string
	Columns        []string
	ByName         bool
	Rows           [][]Literal
	Query          Text
}

// A Column defines a column.
type Column struct {
	schema.Field
	Default, Generated Text
	Identity           *Identity
}

// An Identity defines an identity column.
type Identity struct {
	Start, Step int64
	Always      bool
}

// A Constraint is a CHECK constraint. Its Name may be empty.
type Constraint struct {
	Name      string
	Condition Text
}

// CreateTable is CREATE TABLE in all its forms.
type CreateTable struct {
	Table                           Name
	Replace, IfNotExists, Temporary bool
	Columns                         []Column
	Constraints                     []Constraint
	PartitionedBy                   []string
	Properties                      map[string]string
	Comment                         string
	Query                           Text
	Like                            *Name
	Clone                           *Clone
	// MustExist is set for a REPLACE TABLE that has no CREATE OR.
	MustExist bool
}

// A Clone is the source of CREATE TABLE ... CLONE.
type Clone struct {
	Source Name
	AsOf   AsOf
	Deep   bool
}

// AlterTable is ALTER TABLE. Each of its Changes is one of the types below.
type AlterTable struct {
	Table   Name
	Changes []any
}

// The changes of an ALTER TABLE.
type (
	// AddColumn adds a column, or a field to the struct at Parent.
	AddColumn struct {
		Parent []string
		Column Column
		First  bool
		After  string
	}
	// DropColumn drops a column or a struct field.
	DropColumn struct {
		Path     []string
		IfExists bool
	}
	// RenameColumn renames a column or a struct field.
	RenameColumn struct {
		Path []string
		To   string
	}
	// AlterColumn changes whichever of a column's attributes are not nil.
	AlterColumn struct {
		Path             []string
		Nullable         *bool
		Default, Comment *string
		Tags             SetTags
		// Document leads on from Path into JSON or a variant. Only tags can be set there.
		Document []location.Step
		Type     *schema.Type
	}
	// DropConstraint drops a CHECK constraint.
	DropConstraint struct {
		Name     string
		IfExists bool
	}
	// SetProperties sets table properties.
	SetProperties map[string]string
	// UnsetProperties removes table properties.
	UnsetProperties []string
	// SetTags does the same with tags.
	SetTags map[string]string
)

// DropTable is DROP TABLE.
type DropTable struct {
	Names               []Name
	Temporary, IfExists bool
}

// DropView is DROP VIEW.
type DropView struct {
	Names    []Name
	IfExists bool
}

// Truncate is TRUNCATE TABLE.
type Truncate struct{ Table Name }

// CreateTempView is CREATE TEMPORARY VIEW.
type CreateTempView struct {
	View    Name
	Replace bool
	Query   Text
}

// CreateDatabase is CREATE DATABASE.
type CreateDatabase struct {
	Name        string
	IfNotExists bool
}

// DropDatabase is DROP DATABASE.
type DropDatabase struct {
	Name              string
	IfExists, Cascade bool
}

// Load is COPY INTO and LOAD DATA LOCAL INFILE.
type Load struct {
	Table Name
	Path  string
	// Local is set if the file is the client's.
	Local   bool
	Format  string
	Pattern string
	// Options have their names in lower case.
	Options map[string]string
	// Columns, if given, name the file's fields in order. An empty name skips one.
	Columns []string
}

// Convert is CONVERT TO DELTA.
type Convert struct {
	Table         Name
	NoStatistics  bool
	PartitionedBy []schema.Field
}

// DescribeHistory is DESCRIBE HISTORY.
type DescribeHistory struct {
	Table Name
	Limit Text
}

// DescribeDetail is DESCRIBE DETAIL.
type DescribeDetail struct{ Table Name }

// ShowProperties is SHOW TBLPROPERTIES.
type ShowProperties struct {
	Table Name
	Key   string
}

// Vacuum is VACUUM.
type Vacuum struct {
	Table           Name
	RetainHours     Text
	KeepLog, DryRun bool
}

// Optimize is OPTIMIZE or, with Purge, REORG TABLE.
type Optimize struct {
	Table  Name
	Where  Text
	ZOrder [][]string
	Purge  bool
}

// Restore is RESTORE.
type Restore struct {
	Table Name
	AsOf  AsOf
}

// Explain is EXPLAIN of a statement that changes a table.
type Explain struct{ Statement Statement }

// SetSpark is SET of one of Spark's settings. With no Value it shows the setting.
type SetSpark struct{ Name, Value string }

// Kill is KILL QUERY and KILL CONNECTION.
type Kill struct {
	Connection Text
	QueryOnly  bool
}
